"""The clients and the trainer that rengo-server starts itself."""

import json
import os
import shutil
import signal
import subprocess

from hosting import ANY_PORT, CPU_CLIENT, SMALL, Server, sql
from programs import BIN, free_port, wait_until


def test_a_local_client_is_restarted_and_hands_its_games_back_at_the_end(rengo, tmp_path):
    server = Server(rengo, *SMALL, "--no-trainer", *CPU_CLIENT)
    first = server.child("local client 1")
    wait_until(lambda: server.status()["games"], "a game")
    os.kill(first, signal.SIGTERM)
    second = server.child("local client 1", life=1)
    wait_until(lambda: sql(tmp_path, "SELECT count(*) FROM workers") == [(2,)], "its second life")
    assert server.program.stop(signal.SIGINT) == 0
    assert not os.path.exists(f"/proc/{second}")
    assert sql(tmp_path, "SELECT count(*) FROM jobs WHERE state = 'leased'") == [(0,)]
    assert (tmp_path / "run" / "clients" / "1").is_dir()


def test_a_local_client_that_refuses_its_settings_ends_the_start(rengo):
    done = rengo.run(
        "server",
        "start",
        "run",
        *SMALL,
        *ANY_PORT,
        "--no-trainer",
        *CPU_CLIENT,
        "--set",
        "local.client_settings='client.gaems=3'",
        status=2,
    )
    assert "client.games" in done.stderr and "local client 1 refused its settings" in done.stderr


def test_a_trainer_that_is_missing_or_keeps_failing_ends_the_start(rengo, tmp_path):
    alone = shutil.copy(BIN / "rengo-server", tmp_path)

    def errors():
        done = subprocess.run(
            [alone, "start", "run", *SMALL, *ANY_PORT],
            cwd=tmp_path,
            env=rengo.env,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 1, done.stderr
        return done.stderr

    assert "rengo-trainer is missing" in errors()
    assert not (tmp_path / "run").exists()
    (tmp_path / "rengo-trainer").symlink_to(shutil.which("false"))
    assert "the local trainer has ended 5 times in a row" in errors()


def test_the_settings_given_for_local_workers_win(rengo, tmp_path):
    alone = shutil.copy(BIN / "rengo-server", tmp_path)
    for name in ("client", "trainer"):
        wrapper = tmp_path / f"rengo-{name}"
        wrapper.write_text(
            f'#!/bin/sh\n"$REAL/rengo-{name}" "$@" --show-settings=json > {name}.part\n'
            f"mv {name}.part {name}.json\nexec sleep 600\n"
        )
        wrapper.chmod(0o755)

    def chosen(*flags):
        files = [tmp_path / "client.json", tmp_path / "trainer.json"]
        command = [
            alone,
            "start",
            "run",
            *SMALL,
            *ANY_PORT,
            *CPU_CLIENT,
            "--set",
            "local.trainer_threads=2",
            *flags,
        ]
        with subprocess.Popen(command, cwd=tmp_path, env=rengo.env | {"REAL": str(BIN)}) as process:
            try:
                wait_until(lambda: all(file.exists() for file in files), "both workers")
            finally:
                process.terminate()
        shown = {}
        for file in files:
            shown |= json.loads(file.read_text())
            file.unlink()
        return [
            shown[key]["value"] for key in ("client.backend", "client.threads", "trainer.threads")
        ]

    assert chosen() == ["cpu", 1, 2]
    assert chosen(
        "--set",
        "local.client_settings='client.threads=3 client.backend=opencl' "
        "local.trainer_settings='trainer.threads=5'",
    ) == ["opencl", 3, 5]


def test_a_run_that_has_its_generations_says_so_and_starts_no_workers(rengo):
    flags = (
        *SMALL,
        *ANY_PORT,
        *CPU_CLIENT,
        "--generations",
        1,
        "--set",
        "gate.enabled=false stop.notice_seconds=0",
    )
    first = rengo.run("server", "start", "run", *flags).stderr
    assert "as process" in first and "--generations" not in first
    second = rengo.run("server", "start", "run", *flags).stderr
    assert "--generations 1 ends it at once" in second and "as process" not in second


def test_a_trainer_stops_cleanly_while_its_server_is_down(rengo):
    trainer = rengo.start("trainer", "--server", f"http://127.0.0.1:{free_port()}")
    trainer.wait_for_log("waiting for the server")
    assert trainer.stop() == 0


def test_a_local_client_without_a_usable_device_ends_the_start_at_once(rengo, tmp_path):
    alone = shutil.copy(BIN / "rengo-server", tmp_path)
    (tmp_path / "rengo-client").write_text("#!/bin/sh\nexit 6\n")
    (tmp_path / "rengo-client").chmod(0o755)
    done = subprocess.run(
        [alone, "start", "run", *SMALL, *ANY_PORT, "--no-trainer", "--local-clients", "1"],
        cwd=tmp_path,
        env=rengo.env,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 1 and "local client 1 has no usable device" in done.stderr
    assert done.stderr.count("started local client 1") == 1
