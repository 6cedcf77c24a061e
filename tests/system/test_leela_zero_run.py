"""Runs of the Leela Zero architecture, checked against Leela Zero's own program."""

import gzip
import json
import math
import re
import subprocess
import sys

import pytest
from heatmaps import COLUMNS, WINRATE_TOLERANCE, ask_leelaz, ask_rengo, policy_fits, run_leelaz
from hosting import ANY_PORT, BRIEFLY, CPU_CLIENT, sql
from programs import ROOT, Programs

PRESET = ("--preset", "leela-zero")
SMALL = """self_play.visits=2 train.min_seconds=0 train.batch_size=32 train.holdout_rows=32
    gate.games=2 gate.visits=1 run.seed=1 stop.notice_seconds=0
    local.client_settings='client.games=8'"""
POSITIONS = [[], ["Q16", "D3", "C15"], ["A2", "A1", "B1", "pass", "Q17", "K11"]]
LINES = 19  # of a position in a chunk


def start(rengo, *flags, status=0):
    return rengo.run("server", "start", "run", *flags, status=status).stderr


def train(rengo, generations, settings, *flags):
    sizes = ("--generations", generations, "--set", SMALL, "--set", settings)
    return start(rengo, *PRESET, *ANY_PORT, *CPU_CLIENT, *sizes, *flags)


def export(rengo, generation, name, *flags):
    rengo.run("server", "export-network", "run", generation, "-o", name, *flags)
    return rengo.folder / name


def assert_leelaz_agrees(rengo, generation, positions):
    """leelaz reads the exported text, and the engine the run's own file."""
    theirs = export(rengo, generation, "theirs.gz", "--format", "leela-zero")
    ours = export(rengo, generation, "ours.safetensors")
    for moves in positions:
        policy, winrate = ask_rengo(rengo, ours, moves)
        heatmap, wanted_winrate = ask_leelaz(rengo, theirs, moves)
        # A flat policy or a saturated win rate would agree with almost anything.
        assert len({heatmap[move] for move in policy}) >= 4 and 0.001 < wanted_winrate < 0.999
        assert policy_fits(policy, heatmap)
        assert winrate == pytest.approx(wanted_winrate, abs=5 * WINRATE_TOLERANCE)
    return gzip.decompress(theirs.read_bytes())


@pytest.fixture(scope="module")
def trained(tmp_path_factory, cache_home):
    """A run from zero, with more games than one chunk holds."""
    rengo = Programs(tmp_path_factory.mktemp("trained"), cache_home)
    # Sharp targets and a high rate, so that these few steps leave the policy far from flat.
    settings = """network.blocks=1 network.channels=8 train.games=17 train.max_samples=1024
        self_play.value_scale=50 optimizer.learning_rate=0.005 optimizer.warmup_steps=8"""
    train(rengo, 2, settings)
    return rengo


def moves_in(path):
    return [
        f"{COLUMNS[ord(point[0]) - ord('a')]}{19 - (ord(point[1]) - ord('a'))}" if point else "pass"
        for point in re.findall(r";[BW]\[(\w*)\]", path.read_text())
    ]


def test_leelaz_loads_a_network_that_a_run_trained(trained):
    status = trained.json("server", "status", "run")
    assert status["generation"] == 2 and status["last_match"]["finished"]
    assert set(status["training"]["last_result"]["losses"]) == {"policy", "outcome", "total"}
    # So young a network has an opinion only on a crowded board.
    trained.run("server", "export-games", "run", "-o", "played")
    moves = max(map(moves_in, (trained.folder / "played").iterdir()), key=len)
    assert assert_leelaz_agrees(trained, 2, [moves[:200], moves[:281]]).startswith(b"1\n")
    trained.run("server", "check", "run")


def positions_in(path):
    lines = gzip.decompress(path.read_bytes()).decode().split("\n")
    assert lines.pop() == "" and len(lines) % LINES == 0
    return [lines[first : first + LINES] for first in range(0, len(lines), LINES)]


def test_chunks_hold_what_leelaz_makes_of_the_same_games(trained):
    counts = trained.json("server", "export-games", "run", "-o", "chunks", "--format", "leela-zero")
    trained.run("server", "export-games", "run", "-o", "sgf")
    games = sql(
        trained.folder,
        "SELECT lower(hex(id)), targets FROM games WHERE match_id IS NULL ORDER BY serial",
    )
    rows = [targets for _, targets in games]
    sizes = [sum(rows[first : first + 32]) for first in range(0, len(rows), 32)]
    chunks = [positions_in(trained.folder / f"chunks/train.{n}.gz") for n in range(len(sizes))]
    assert list(map(len, chunks)) == sizes and len(sizes) > 1
    assert counts == {
        "games": len(rows),
        "positions": sum(rows),
        "chunks": len(sizes),
        "left_out": 0,
    }

    chosen = [0, 1, 31, 32]
    commands = "".join(f"dump_supervised sgf/{games[n][0]}.sgf game{n}\n" for n in chosen)
    run_leelaz(trained, export(trained, 0, "first.txt"), commands)
    ours = [position for chunk in chunks for position in chunk]
    for n in chosen:
        # The game's first moves came from the raw policy, and have no target.
        theirs = positions_in(trained.folder / f"game{n}.0.gz")[-rows[n] :]
        for mine, wanted in zip(ours[sum(rows[:n]) : sum(rows[: n + 1])], theirs, strict=True):
            assert mine[:17] == wanted[:17] and mine[18] == wanted[18]
            shares = list(map(float, mine[17].split(" ")))
            assert len(shares) == 362 and math.isclose(sum(shares), 1, abs_tol=1e-4)
            stones = int(wanted[0][:90], 16) | int(wanted[8][:90], 16)
            assert not any(shares[point] for point in range(360) if stones >> (359 - point) & 1)


def test_chunks_spell_probabilities_as_leelaz_does(trained):
    trained.run("server", "export-games", "run", "-o", "spelt", "--format", "leela-zero")
    commands = "genmove b\ngenmove w\ndump_training b own\n"
    # With noise, even a flat policy spreads its visits.
    flags = ("-v", "50", "--noise", "--seed", "1", "--timemanage", "off")
    run_leelaz(trained, export(trained, 2, "last.txt"), commands, *flags)
    for name in ("own.0.gz", "spelt/train.1.gz"):
        words = {
            w for lines in positions_in(trained.folder / name)[:500] for w in lines[17].split(" ")
        }
        assert "0" in words and any(len(word) >= 8 for word in words)
        assert [word for word in words if word != f"{float(word):g}"] == []


def write_worn_weights(path, version):
    """As long training leaves them: short rows, and norms with biases that are not statistics."""
    flags = ["--blocks=2", "--channels=8", "--seed=2", f"--version={version}", "-o", path]
    subprocess.run(
        [sys.executable, ROOT / "scripts/bench/leela_zero_weights.py", *flags], check=True
    )
    lines = path.read_text().splitlines()
    for line in range(1, 1 + 5 * 4):
        factor = 1e-4 if line % 4 == 0 else 1e-2
        lines[line] = " ".join(f"{float(word) * factor:g}" for word in lines[line].split())
    path.write_text("\n".join(lines))


@pytest.mark.parametrize("version", [1, 2])
def test_training_goes_on_from_imported_weights(rengo, version):
    source = rengo.folder / "worn weights.txt"
    write_worn_weights(source, version)
    settings = "train.games=4 train.max_samples=512 optimizer.warmup_steps=100"
    train(rengo, 1, settings, "--import", source.name)
    first, second = (export(rengo, n, f"{n}.safetensors") for n in (0, 1))
    for moves in POSITIONS:
        policy, winrate = ask_rengo(rengo, source, moves)
        assert ask_rengo(rengo, first, moves) == (policy, winrate)
        new_policy, new_winrate = ask_rengo(rengo, second, moves)
        moved = sum(abs(policy[move] - new_policy[move]) for move in policy) / 2
        assert 0 < moved < 0.15 and abs(new_winrate - winrate) < 0.2
    assert assert_leelaz_agrees(rengo, 1, POSITIONS).startswith(b"%d\n" % version)


def shown(rengo, *keys):
    settings = json.loads(rengo.run("server", "start", "run", "--show-settings=json").stdout)
    return [settings[key]["value"] for key in keys]


def new_network(rengo, name, *flags):
    rengo.run("engine", "new-network", "--blocks", 2, "--channels", 5, "-o", name, *flags)
    return rengo.folder / name


@pytest.mark.parametrize(
    ("architecture", "preset", "rate"),
    [("rengo", "tiny", 2e-4), ("rengo", "9x9", 12e-4), ("leela-zero", "19x19", 1e-4)],
)
def test_a_run_follows_the_file_that_it_imports(rengo, architecture, preset, rate):
    source = new_network(rengo, "start.safetensors", "--architecture", architecture)
    flags = ("--preset", preset, "--import", source.name, *BRIEFLY)
    assert ("cannot see the komi" in start(rengo, *flags)) == (architecture == "leela-zero")
    assert export(rengo, "best", "best.safetensors").read_bytes() == source.read_bytes()
    keys = ("network.architecture", "network.blocks", "network.channels", "optimizer.learning_rate")
    assert shown(rengo, *keys) == [architecture, 2, 5, rate]

    # Only its creation needs the file, and the database remembers what followed from it.
    source.unlink()
    start(rengo, *flags)
    (rengo.folder / "run/settings.toml").unlink()
    start(rengo, *BRIEFLY)
    assert shown(rengo, *keys) == [architecture, 2, 5, rate]
    assert "cannot change to 'other'" in start(rengo, *BRIEFLY, "--import", "other", status=2)


def test_a_new_network_is_written_as_its_name_says(rengo):
    flags = ("--architecture", "Leela-Zero")
    _, wanted = ask_leelaz(rengo, new_network(rengo, "new.txt.gz", *flags), POSITIONS[1])
    _, winrate = ask_rengo(rengo, new_network(rengo, "new.safetensors", *flags), POSITIONS[1])
    assert winrate == pytest.approx(wanted, abs=WINRATE_TOLERANCE)
    done = rengo.run("engine", "new-network", *flags, "--size", 9, "-o", "small", status=2)
    assert "plays only 19x19" in done.stderr


def test_a_tower_of_no_blocks_is_not_imported(rengo):
    path = new_network(rengo, "new.txt", "--architecture", "leela-zero")
    lines = path.read_text().splitlines()
    path.write_text("\n".join(lines[:5] + lines[5 + 2 * 8 :]))
    assert "it has 0 blocks" in start(rengo, *PRESET, "--import", path, *BRIEFLY, status=2)


def test_a_chosen_learning_rate_outlasts_an_import(rengo):
    new_network(rengo, "start")
    start(rengo, "--import", "start", "--set", "optimizer.learning_rate=0.002", *BRIEFLY)
    assert shown(rengo, "optimizer.learning_rate") == [0.002]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (("--set", "network.architecture=leela-zero"), 2, "plays only 19x19"),
        (("--import", "leela", "--preset", "tiny"), 2, "plays only 19x19"),
        (("--import", "leela", *PRESET, "--set", "network.blocks=3"), 2, "network.blocks is 3"),
        (("--import", "absent", *PRESET), 1, "absent"),
        (("--import", "page.html", *PRESET), 1, "cannot load the network page.html"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_created(rengo, flags, status, message):
    new_network(rengo, "leela", "--architecture", "leela-zero")
    (rengo.folder / "page.html").write_text("<html>404</html>")
    assert message in start(rengo, *flags, *BRIEFLY, status=status)
    assert not (rengo.folder / "run").exists()


def test_another_run_has_no_leela_zero_exports(rengo):
    start(rengo, "--preset", "tiny", *BRIEFLY)
    flags = ("-o", "out", "--format", "leela-zero")
    done = rengo.run("server", "export-network", "run", "best", *flags, status=1)
    assert "only a network of the leela-zero architecture" in done.stderr
    assert "19x19 only" in rengo.run("server", "export-games", "run", *flags, status=2).stderr
    assert not (rengo.folder / "out").exists()
    assert "cannot change" in start(rengo, *BRIEFLY, "--set", "network.import=x", status=2)
