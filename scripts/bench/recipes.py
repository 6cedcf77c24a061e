"""Trains the recipes that scripts/bench/learning compares."""

import json
import math
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contests import keep_program
from processes import wait_counting_cpu

# A preset, and what differs from it.
NAMED = {
    "default": "9x9",
    "alphazero-50": "alphazero self_play.visits=50",
    "alphazero-200": "alphazero self_play.visits=200",
    "no-gumbel": "9x9 self_play.search=puct self_play.visits=50",
    "no-extra-targets": "9x9 loss.reply=0 loss.short_outcome=0 loss.ownership=0 loss.score=0 "
    "loss.outcome=1.4 search.score_weight=0",
    "no-cheap-searches": "9x9 self_play.decided_win_rate=0",
    "no-muon": "9x9 optimizer.kind=adamw optimizer.learning_rate=2e-3",
}
KOMI = {7: 9.0, 9: 7.5}  # of the matches


@dataclass(frozen=True)
class Recipe:
    name: str
    preset: str
    settings: str
    most_minutes: float

    @staticmethod
    def parse(text: str) -> "Recipe":
        head, _, details = text.partition(":")
        name, limited, minutes = head.partition("@")
        if limited and not re.fullmatch(r"\d*\.?\d+", minutes):
            raise ValueError(f"{head!r} needs a number of minutes after the @")
        if not name.replace("-", "").replace(".", "").isalnum() or not (details or name in NAMED):
            raise ValueError(
                f"{text!r} is neither NAME:PRESET [KEY=VALUE...] nor one of {', '.join(NAMED)}"
            )
        preset, _, settings = (details or NAMED[name]).strip().partition(" ")
        return Recipe(name, preset, settings, float(minutes) if limited else math.inf)


class Run:
    """One recipe's run, hosted as scripts/quickstart does."""

    def __init__(self, folder: Path, recipe: Recipe, size: int, seed: int) -> None:
        for name in ("trainer", "client", "engine"):
            keep_program(folder / "bin", name)
        self.server = str(keep_program(folder / "bin", "server"))
        self.name = recipe.name
        self.most_minutes = recipe.most_minutes
        self.folder = folder / f"{recipe.name}-{size}x{size}-seed-{seed}"
        self.directory = self.folder / "run"
        board = "" if size == 9 else f"game.board_size={size} game.komi={KOMI[size]} "
        self.flags = [
            "--preset",
            recipe.preset,
            "--set",
            f"run.seed={seed} {board}{recipe.settings}",
        ]
        self.folder.mkdir(exist_ok=True)
        mark = self.folder / "flags.json"
        if mark.exists() and json.loads(mark.read_text()) != self.flags:
            sys.exit(f"error: {self.folder} has other settings; give the recipe another name")
        mark.write_text(json.dumps(self.flags))

    def ask(self, command: str, *flags: str) -> Any:
        arguments = [self.server, command, str(self.directory), *flags, "--json"]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"error: rengo-server {command} failed:\n{done.stderr}")
        return json.loads(done.stdout)

    def marks(self, minutes: list[float]) -> list[float]:
        """The times at which it is measured, in order."""
        return sorted({min(mark, self.most_minutes) for mark in minutes})

    def train_for(self, minutes: float) -> None:
        """Until it has run for this long in all."""
        seconds = self.ask("status")["seconds"] if (self.directory / "networks").exists() else 0
        if seconds >= 60 * minutes - 1:
            return
        print(f"training {self.name} for {minutes - seconds / 60:.1f} minutes", file=sys.stderr)
        command = [self.server, "start", str(self.directory), *self.flags, "--local-clients", "1"]
        command += ["--listen", "127.0.0.1:0", "--minutes", str(minutes - seconds / 60)]
        with (
            (self.folder / "log").open("a") as log,
            subprocess.Popen(command, stderr=log) as server,
        ):
            spent = wait_counting_cpu(server, 1)
        if server.returncode != 0:
            sys.exit(f"error: the run of {self.name} failed; see {log.name}")
        total = self.cpu_seconds()
        for words, value in spent.items():
            total[Path(words[0]).name.removeprefix("rengo-")] += round(value)
        (self.folder / "cpu.json").write_text(json.dumps(total))

    def cpu_seconds(self) -> Counter[str]:
        """By program."""
        saved = self.folder / "cpu.json"
        return Counter(json.loads(saved.read_text()) if saved.exists() else {})

    def network_at(self, minutes: float) -> Path:
        """The newest that had been promoted, by the run's own clock."""
        networks = self.ask("networks")["networks"]
        bests = [n for n in networks if n["state"] in ("bootstrap", "promoted")]
        chosen = [n for n in bests if n["seconds"] <= 60 * minutes][-1]
        return self.directory / "networks" / f"{chosen['sha256']}.safetensors"
