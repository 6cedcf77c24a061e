"""Run directories that are taken, damaged, half made or read-only."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from hosting import BRIEFLY, SMALL, Server
from programs import BIN


@pytest.fixture
def server(rengo):
    return Server(rengo, *SMALL, "--no-trainer")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_port_or_directory_that_is_taken_is_refused(rengo, server, tmp_path):
    taken = rengo.run(
        "server", "start", "other", "--no-trainer", "--listen", f"127.0.0.1:{server.port}", status=1
    )
    assert f"port {server.port} is in use" in taken.stderr
    assert not (tmp_path / "other").exists()

    settings = (tmp_path / "run" / "settings.toml").read_text()
    busy = rengo.run("server", "start", "run", *BRIEFLY, "--set", "gate.games=8", status=1)
    assert "in use by another server" in busy.stderr
    assert (tmp_path / "run" / "settings.toml").read_text() == settings
    assert server.lease()["jobs"]

    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "cat.jpg").touch()
    assert "not empty" in rengo.run("server", "start", "photos", *BRIEFLY, status=1).stderr
    assert "no run in" in rengo.run("server", "status", "photos", status=1).stderr
    assert os.listdir(tmp_path / "photos") == ["cat.jpg"]


@pytest.mark.parametrize("loss", ["empty", "empty beside its log", "without its log"])
def test_a_database_that_has_lost_its_run_is_refused_untouched(rengo, server, tmp_path, loss):
    server.program.stop(signal.SIGTERM if loss == "empty" else signal.SIGKILL)
    folder = tmp_path / "run"
    if loss == "without its log":
        (folder / "run.db-wal").unlink()
        (folder / "run.db-shm").unlink()
    else:
        os.truncate(folder / "run.db", 0)
    before = contents(folder)
    assert "from a backup" in rengo.run("server", "start", "run", *BRIEFLY, status=1).stderr
    assert "from a backup" in rengo.run("server", "status", "run", status=1).stderr
    assert "holds no run" in rengo.json("server", "check", "run", status=1)["damage"][0]
    assert contents(folder) == before


def test_an_empty_database_alone_is_a_creation_that_goes_on(rengo, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "run.db").touch()
    rengo.run("server", "start", "run", *SMALL, *BRIEFLY)
    assert rengo.json("server", "status", "run")["board_size"] == 5


def test_a_first_start_that_is_cut_short_can_be_repeated(rengo, tmp_path):
    # The limit lets the database and the settings through, but not the first network.
    done = subprocess.run(
        [
            "prlimit",
            "--fsize=700000",
            *rengo.command("server", "start", "run", *BRIEFLY, "--set", "network.channels=64"),
        ],
        cwd=tmp_path,
        env=rengo.env,
        timeout=300,
        check=False,
    )
    assert done.returncode == 1
    assert (tmp_path / "run" / "settings.toml").exists()
    assert "no run in" in rengo.run("server", "status", "run", status=1).stderr
    rengo.run("server", "start", "run", *SMALL, *BRIEFLY)
    rengo.run("server", "check", "run")


def test_reading_a_stopped_run_leaves_nothing_behind(rengo, server, tmp_path):
    server.program.stop()
    before = contents(tmp_path / "run")
    assert tmp_path / "run" / "run.db-wal" not in before
    for command in ("status", "check"):
        rengo.run("server", command, "run")
        assert contents(tmp_path / "run") == before


@pytest.mark.parametrize("state", ["stopped", "killed", "killed, without -shm"])
def test_a_backup_is_read_without_the_right_to_write(rengo, server, tmp_path, state):
    server.play(2)
    server.program.stop(signal.SIGTERM if state == "stopped" else signal.SIGKILL)
    if state == "killed, without -shm":
        (tmp_path / "run" / "run.db-shm").unlink()
    # Root may write anywhere, and another user may reach neither the build nor tmp_path.
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o777)
        program = Path(shutil.copy(BIN / "rengo-server", scratch))
        backup = shutil.copytree(tmp_path / "run", Path(scratch) / "50%41 a?b#c")
        for path in (program, backup, *backup.rglob("*")):
            path.chmod(0o555)

        def read(command, *arguments, status=0):
            done = subprocess.run(
                [program, command, backup, *arguments, "--json"],
                cwd=scratch,
                env=rengo.env,
                capture_output=True,
                text=True,
                timeout=300,
                check=False,
                **user,
            )
            assert done.returncode == status, done.stderr
            return done.stderr if status else json.loads(done.stdout)

        before = contents(backup)
        assert read("status")["games"] == 2
        assert read("check") == {"games": 2, "networks": 1, "damage": []}
        assert read("export-games", "-o", "games") == {"games": 2}
        assert read("export-network", "best", "-o", "best")["name"].startswith("000000")
        backup.chmod(0o777)
        assert read("status")["games"] == 2
        assert contents(backup) == before

        (backup / "run.db").chmod(0)
        assert "permissions" in read("check", status=1)
        backup.chmod(0)
        assert "Permission denied" in read("status", status=1)
        backup.chmod(0o777)
