"""Real servers and clients, for the benchmarks of a fleet."""

import contextlib
import itertools
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("RENGO_BIN", ROOT / "build/bin"))
BUILT_IN_NETWORK = ROOT / "networks/rengo-9x9.safetensors"
WAIT_SECONDS = 900


def cores() -> int:
    return len(os.sched_getaffinity(0))


def wait_until(condition: Callable[[], object], what: str, interval: float = 0.005) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"error: gave up waiting for {what}")
        time.sleep(interval)


def wait_counting_cpu(
    process: subprocess.Popen[bytes], interval: float
) -> dict[tuple[str, ...], float]:
    """CPU seconds by command, with its descendants. Each one's last `interval` can be missed."""
    latest: dict[int, tuple[tuple[str, ...], float]] = {}

    def sample(pid: int) -> None:
        folder = Path(f"/proc/{pid}")
        with contextlib.suppress(OSError):  # it has just ended
            ticks = sum(map(int, (folder / "stat").read_text().rpartition(")")[2].split()[11:13]))
            if words := os.fsdecode((folder / "cmdline").read_bytes()).split("\0")[:-1]:
                latest[pid] = tuple(words), ticks / os.sysconf("SC_CLK_TCK")
            for children in folder.glob("task/*/children"):
                for child in children.read_text().split():
                    sample(int(child))

    while process.poll() is None:
        sample(process.pid)
        time.sleep(interval)
    total: dict[tuple[str, ...], float] = defaultdict(float)
    for command, seconds in latest.values():
        total[command] += seconds
    return total


class Program:
    def __init__(self, command: list[str], log_path: Path, env: dict[str, str]) -> None:
        self.log_path = log_path
        self.started = time.monotonic()
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | env)

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def wait_for(self, text: str) -> float:
        """Returns the seconds from its start until it has logged `text`."""
        wait_until(lambda: text in self.log() or self.process.poll() is not None, repr(text))
        if text not in self.log():
            sys.exit(f"error: it ended without {text!r}:\n{self.log()}")
        return time.monotonic() - self.started

    def stop(self, number: int = signal.SIGTERM) -> float:
        """Returns the seconds that it took to end."""
        start = time.monotonic()
        self.process.send_signal(number)
        if self.process.wait() != 0 and number != signal.SIGKILL:
            sys.exit(f"error: it ended with status {self.process.returncode}:\n{self.log()}")
        return time.monotonic() - start

    def count_in_summary(self, what: str) -> int:
        found = re.search(rf"\] finished \d+ games? in .*?(\d+) {what}", self.log())
        return int(found[1]) if found else 0

    def resident_mib(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


class Bench:
    """A scratch folder, and the programs that run in it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.programs: list[Program] = []
        self.numbers = itertools.count()

    def new_path(self, name: str) -> Path:
        return self.folder / f"{name}-{next(self.numbers)}"

    def start(self, name: str, *arguments: object, env: dict[str, str] | None = None) -> Program:
        command = [str(BIN / f"rengo-{name}"), *map(str, arguments)]
        self.programs.append(Program(command, self.new_path(f"{name}.log"), env or {}))
        return self.programs[-1]


@contextlib.contextmanager
def open_bench() -> Iterator[Bench]:
    if not (BIN / "rengo-server").is_file():
        sys.exit(f"error: {BIN} has no rengo-server; run scripts/build, or set RENGO_BIN")
    # Not /tmp, which may be in memory, where flushing a file costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp", prefix="rengo-bench-") as folder:
        bench = Bench(Path(folder))
        try:
            yield bench
        finally:
            for program in reversed(bench.programs):
                program.process.kill()
                program.process.wait()


class Server:
    def __init__(self, bench: Bench, *flags: object) -> None:
        self.bench = bench
        self.folder = bench.new_path("run")
        self.start(*flags)

    def start(self, *flags: object) -> float:
        """Returns the seconds until it listens."""
        self.program = self.bench.start(
            "server", "start", self.folder, "--listen", "127.0.0.1:0", *flags
        )
        seconds = self.program.wait_for("listening on")
        self.url = self.program.log().split("listening on ")[1].split()[0]
        return seconds

    def client(
        self, state: Path | None, *flags: object, env: dict[str, str] | None = None
    ) -> Program:
        """Without `state`, it gets an empty directory."""
        folder = state or self.bench.new_path("state")
        return self.bench.start(
            "client", "--server", self.url, "--state-dir", folder, *flags, env=env
        )

    def ask(self, command: str, *flags: object) -> Any:
        arguments = [
            str(BIN / "rengo-server"),
            command,
            str(self.folder),
            *map(str, flags),
            "--json",
        ]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"error: rengo-server {command} failed:\n{done.stdout}{done.stderr}")
        return json.loads(done.stdout)

    def number(self, query: str) -> int:
        address = f"{(self.folder / 'run.db').as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            return int(database.execute(query).fetchone()[0])

    def moves(self) -> int:
        """Those that the server has, in finished and unfinished games."""
        return self.number(
            "SELECT (SELECT total(moves) FROM games) + (SELECT total(progress) FROM jobs)"
        )
