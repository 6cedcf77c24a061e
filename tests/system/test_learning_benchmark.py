"""scripts/bench/learning trains, compares and draws. No strength is asserted."""

import re
import subprocess
import sys

from programs import BIN, ROOT

SMALL = "network.blocks=1 network.channels=8 self_play.visits=2"


def compare(rengo, *arguments):
    return subprocess.run(
        [ROOT / "scripts/bench/learning", "out", "--size=7", "--games=2", "--visits=2", *arguments],
        capture_output=True,
        text=True,
        cwd=rengo.folder,
        env={**rengo.env, "RENGO_BIN": str(BIN)},
        timeout=600,
        check=False,
    )


def test_two_recipes_give_a_table_and_a_plot_and_a_name_keeps_its_settings(rengo):
    flags = ("--minutes", "0.01", "0.05", "--against", "base")
    done = compare(rengo, f"mine@0.03:9x9 {SMALL}", f"base:alphazero {SMALL}", *flags)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"\| mine, 2 visits \| (\S+) \|", done.stdout) == ["0.01", "0.03"]
    assert "mine, 2 visits" in (rengo.folder / "out/learning.svg").read_text()
    again = compare(rengo, "mine:tiny", f"base:alphazero {SMALL}", *flags)
    assert again.returncode == 1 and "other settings" in again.stderr


def run_beside_the_benchmarks(script, *arguments):
    command = [sys.executable, "-Bc", script, *arguments]
    subprocess.run(command, cwd=ROOT / "scripts/bench", check=True)


def test_a_repeated_game_counts_once_and_a_void_one_scores_nothing(tmp_path):
    games = ("RE[B+1];B[aa]", "RE[B+R];B[bb]", "RE[B+1];B[ia]", "RE[W+2];B[cc]", "RE[0];B[dd]", "")
    folder = tmp_path / "round-001-of-6"
    folder.mkdir()
    for number, game in enumerate(games, 1):
        (folder / f"{number:04}-00.sgf").write_text(f"(;SZ[9]{game})")
    script = (
        "import pathlib, sys\n"
        "from contests import Contest\n"
        "results = Contest('', 6, 7, [], list, pathlib.Path(sys.argv[1])).distinct_results()\n"
        "assert results == {'B': [1, 0.5], 'W': [0, 1, 0]}, results"
    )
    run_beside_the_benchmarks(script, tmp_path)


def test_cpu_time_is_counted_for_the_descendant_that_spent_it():
    spin = "import time\nwhile time.process_time() < 0.5: pass\ntime.sleep(1)"
    script = (
        "import subprocess, sys\n"
        "from processes import wait_counting_cpu\n"
        "child = (sys.executable, '-c', sys.argv[1])\n"
        "parent = ('timeout', '600', *child)\n"
        "spent = wait_counting_cpu(subprocess.Popen(parent), 0.01)\n"
        "assert spent[parent] < 0.25 < spent[child], spent"
    )
    run_beside_the_benchmarks(script, spin)


def test_an_unknown_recipe_is_refused_with_the_known_ones(rengo):
    done = compare(rengo, "alphazero")
    assert done.returncode == 2 and "alphazero-50" in done.stderr


def test_a_limit_that_is_no_number_is_refused(rengo):
    done = compare(rengo, "default@soon")
    assert done.returncode == 2 and "a number of minutes" in done.stderr
