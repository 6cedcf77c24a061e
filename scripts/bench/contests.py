"""Matches between GTP programs, in rounds that are kept, so that they can be carried on."""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from processes import BIN, wait_counting_cpu

COUNTS = ("first_wins", "second_wins", "draws", "void_games", "forfeits", "resignations")
TIMES = ("first_cpu_ms", "second_cpu_ms")
GNUGO_FLAGS = "--mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko"


@dataclass(frozen=True)
class Contest:
    name: str
    games: int
    komi: float
    rengo: list[str]
    opponent: Callable[[int], list[str]]  # its command, by the round's seed
    folder: Path
    size: int = 9
    least_percent: int = 0
    round_games: int = 10  # the most that an interruption loses, for each job

    def rounds(self) -> list[tuple[int, int]]:
        """The seed and the number of games of each."""
        starts = range(0, self.games, self.round_games)
        return [
            (i + 1, min(self.round_games, self.games - start)) for i, start in enumerate(starts)
        ]

    def round_folder(self, seed: int, games: int) -> Path:
        return self.folder / f"round-{seed:03}-of-{games}"

    def records(self) -> list[Path]:
        folders = (self.round_folder(*each) for each in self.rounds())
        return [path for folder in folders for path in sorted(folder.glob("*.sgf"))]

    def distinct_games(self) -> int:
        return len({signature(path.read_text(), self.size) for path in self.records()})

    def distinct_results(self) -> dict[str, list[float]]:
        """Rengo's points as B and as W, in order, without repeats. A void game scores nothing."""
        results: dict[str, list[float]] = {"B": [], "W": []}
        seen = set()
        for path in self.records():
            record = path.read_text()
            if (game := signature(record, self.size)) not in seen:
                seen.add(game)
                colour = "B" if int(path.name.partition("-")[0]) % 2 else "W"
                results[colour].append(0.5 if "RE[0]" in record else f"RE[{colour}+" in record)
        return results

    def moves(self) -> int:
        """Of both sides."""
        return sum(len(points_of(path.read_text())) for path in self.records())


def play_round(contest: Contest, seed: int, games: int) -> dict[str, int]:
    folder = contest.round_folder(seed, games)
    saved = folder / "result.json"
    if not saved.is_file():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        command = [contest.rengo[0], "match", "--json", "--sgf-dir", str(folder)]
        command += ["--first", shlex.join(contest.rengo)]
        command += ["--second", shlex.join(contest.opponent(seed))]
        command += ["--size", str(contest.size), "--komi", str(contest.komi)]
        command += ["--games", str(games), "--seed", str(seed)]
        with (
            (folder / "log").open("w") as log,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as referee,
        ):
            spent = wait_counting_cpu(referee, 0.05)
            report = referee.communicate()[0]
        if referee.returncode != 0:
            sys.exit(f"error: a round against {contest.name} stopped; see {log.name}")
        result = json.loads(report)
        for key, player in zip(TIMES, (contest.rengo, contest.opponent(seed)), strict=True):
            result[key] = round(1000 * spent.get(tuple(player), 0))
        partial = folder / "result.partial"
        with partial.open("w") as output:
            print(json.dumps(result), file=output, flush=True)
            os.fsync(output.fileno())
        partial.rename(saved)
    result = json.loads(saved.read_text())
    return {key: result.get(key, 0) for key in (*COUNTS, *TIMES)}


def play_rounds(contest: Contest, jobs: int) -> Counter[str]:
    total: Counter[str] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        for result in pool.map(lambda each: play_round(contest, *each), contest.rounds()):
            total.update(result)
            if sys.stderr.isatty():
                print(f"{contest.name}: {tally(total)} so far", file=sys.stderr)
    return total


def tally(total: Counter[str]) -> str:
    return f"{total['first_wins']} won, {total['second_wins']} lost, {total['draws']} drawn"


def points_of(record: str) -> list[tuple[str, str]]:
    """Each move's two letters, which are empty for a pass."""
    return re.findall(r";[BW]\[(\w?)(\w?)\]", record)


def signature(record: str, size: int) -> str:
    """The same for games that differ only by a turn or a reflection."""
    letters = "abcdefghijklmnopqrs"[:size]
    mirrors = [str.maketrans(letters, image) for image in (letters, letters[::-1])]
    points = points_of(record)
    return min(
        " ".join((x.translate(across) + y.translate(down))[::order] for x, y in points)
        for across in mirrors
        for down in mirrors
        for order in (1, -1)
    )


def wilson_interval(share: float, games: int) -> tuple[float, float]:
    z = 1.96
    centre = share + z * z / (2 * games)
    reach = z * math.sqrt(share * (1 - share) / games + z * z / (4 * games * games))
    return (centre - reach) / (1 + z * z / games), (centre + reach) / (1 + z * z / games)


def gnugo_command(seed: int) -> list[str]:
    program = shutil.which("gnugo", path=os.environ["PATH"] + ":/usr/games")
    if not program:
        sys.exit("error: gnugo is missing; install Debian's package of that name")
    return [program, *GNUGO_FLAGS.split(), "--never-resign", "--seed", str(seed)]


def disputed_counts(contest: Contest) -> list[str]:
    """The games in which the opponent's own count gives another result than the referee's."""
    disputes = []
    for path in contest.records():
        done = subprocess.run(
            contest.opponent(1),
            input=f"loadsgf {path.name}\nfinal_score\nquit\n",
            capture_output=True,
            text=True,
            cwd=path.parent,
            check=False,
        )
        theirs = re.findall(r"^= ([BW]\+[\d.]+)", done.stdout, re.MULTILINE)
        ours = re.findall(r"RE\[(.*?)\]", path.read_text())
        if theirs != ours:
            disputes.append(f"{path}: the referee has {ours}, and {contest.name} {theirs}")
    return disputes


def keep_program(folder: Path, name: str) -> Path:
    """A copy, so that a build cannot change it in the middle of a measurement."""
    program = folder / f"rengo-{name}"
    if not program.is_file():
        if not (BIN / program.name).is_file():
            sys.exit(f"error: {BIN} has no {program.name}; run scripts/build, or set RENGO_BIN")
        folder.mkdir(parents=True, exist_ok=True)
        Path(shutil.copy(BIN / program.name, program.with_suffix(".partial"))).rename(program)
    return program
