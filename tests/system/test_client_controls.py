"""What volunteers and renters can ask of rengo-client."""

import json
import os
import re
import signal
import subprocess
import termios

import pytest
from fleet import client
from programs import free_port, wait_until

TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}


def test_lists_the_devices_without_a_server(rengo):
    lines = rengo.run("client", "--list-devices", env=TWO_DEVICES).stdout.splitlines()
    assert lines[0].startswith("-u 0") and lines[1].startswith("-u 1")
    assert lines[-1].startswith("--backend cpu")
    assert list(rengo.folder.iterdir()) == []


def test_plays_on_two_devices_and_the_cpu_at_once(rengo, server, relay):
    flags = ("--backend", "auto", "-u", 0, "-u", 1, "--with-cpu", "--gpu-limit", 80, "-g", 1)
    done = rengo.run(*client(relay.url, "state", *flags, "--max-games", 3), env=TWO_DEVICES)
    names = re.findall(r"(device \d|the CPU) \(.*\): \d+ evals/s", done.stderr)
    assert names == ["device 0", "device 1", "the CPU"]
    assert sorted(b"opencl" in record for record in relay.uploads()) == [False, True, True]
    assert server.status()["games"] == 3


@pytest.mark.parametrize("flags", [("--backend", "opencl"), ("--backend", "auto", "-u", "all")])
def test_no_usable_device_has_its_own_status(rengo, server, flags):
    (rengo.folder / "no-drivers").mkdir()
    env = {"OCL_ICD_VENDORS": str(rengo.folder / "no-drivers")}
    log = rengo.run(*client(server.url, "state", *flags), env=env, status=6).stderr
    assert "driver" in log and "handed back" not in log


def test_a_device_that_does_not_exist_is_wrong_usage(rengo, server):
    log = rengo.run(*client(server.url, "state", "--backend", "auto", "-u", 99), status=2).stderr
    assert "there is no OpenCL device 99" in log


def test_idle_minutes_end_it_with_their_own_status(rengo):
    nobody = f"127.0.0.1:{free_port()}"
    log = rengo.run(*client(nobody, "state", "--max-idle-minutes", 0.01), status=7).stderr
    assert "nothing could be done" in log


def test_a_newer_protocol_ends_it_with_its_own_status(rengo, relay):
    relay.alter = lambda path, body: body.replace(b'"protocol":1', b'"protocol":2')
    assert "version of Rengo" in rengo.run(*client(relay.url), status=5).stderr


def test_max_minutes_ends_it(rengo, server):
    assert "minutes are up" in rengo.run(*client(server.url, "state", "--max-minutes", 0.02)).stderr


def test_another_terminal_pauses_resumes_and_finishes_it(rengo, server):
    def order(name, **options):
        return rengo.run("client", name, "--state-dir", "state", **options)

    assert "no client is running" in order("pause", status=1).stderr
    playing = rengo.start(*client(server.url, "state", "-g", 4))
    playing.wait_for_log("playing with network")
    order("pause")
    playing.wait_for_log("paused")
    rengo.run("client", "--state-dir", "state", "resume")
    before = server.status()["games"]
    wait_until(lambda: server.status()["games"] > before + 8, "more games")
    order("finish")
    assert playing.wait() == 0
    assert playing.log().endswith(f": {server.status()['games']} stored\n")


def test_an_order_left_for_a_dead_client_is_not_obeyed(rengo, server):
    (rengo.folder / "state").mkdir()
    (rengo.folder / "state" / "pause.order").touch()
    assert "paused" not in rengo.run(*client(server.url, "state", "--max-games", 1)).stderr


def test_a_file_and_the_environment_can_give_everything(rengo, server):
    rows = ["[Client]", f'Server = "{server.url}"', "", 'backend = "CPU"', 'keep-sgf = "my games"']
    (rengo.folder / "client.toml").write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    env = {
        "RENGO_CLIENT_CONFIG": "client.toml",
        "RENGO_CLIENT_MAX_GAMES": "2",
        "RENGO_CLIENT_LOG_FORMAT": "json",
        "RENGO_CLIENT_PRICE_PER_HOUR": "0.10",
    }
    lines = [json.loads(line) for line in rengo.run("client", env=env).stderr.splitlines()]
    assert {(line["level"], line["program"]) for line in lines} == {("info", "client")}
    assert lines[-1]["time"].endswith("Z") and "games per dollar" in lines[-1]["message"]

    rengo.run("server", "export-games", server.folder, "-o", "exported")
    kept, exported = (
        {f.name: f.read_text() for f in (rengo.folder / name).iterdir()}
        for name in ("my games", "exported")
    )
    assert len(kept) == 2 and kept == exported


def test_complaints_about_the_flags_are_json_too(rengo):
    done = rengo.run("client", "--bogus", "--log-format", "json", status=2)
    assert json.loads(done.stderr)["level"] == "error"


def test_a_wrong_path_is_wrong_usage(rengo, server):
    assert "check --server" in rengo.run(*client(server.url + "/wrong"), status=2).stderr


def test_a_terminal_that_is_not_read_holds_up_nothing(rengo, server):
    terminal, its_end = os.openpty()
    command = rengo.command(*client(server.url))
    with subprocess.Popen(command, cwd=rengo.folder, env=rengo.env, stderr=its_end) as process:
        try:
            seen = b""
            while b"games/h" not in seen:
                seen += os.read(terminal, 4096)
            termios.tcflow(its_end, termios.TCOOFF)  # as Ctrl-S does
            rengo.run("client", "resume", "--state-dir", "state")  # which it would log
            before = server.status()["games"]
            wait_until(lambda: server.status()["games"] > before + 50, "more games")
            process.terminate()
            assert process.wait(300) == 0
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)


def test_it_needs_no_console_and_no_other_program(rengo, server):
    def close_streams():
        for stream in range(3):
            os.close(stream)

    with subprocess.Popen(
        rengo.command(*client(server.url, "state")),
        cwd=rengo.folder,
        env={k: v for k, v in rengo.env.items() if k not in ("HOME", "TERM")} | {"PATH": ""},
        preexec_fn=close_streams,
        start_new_session=True,
    ) as process:
        try:
            wait_until(lambda: server.status()["games"] > 0, "a game")
            assert os.readlink(f"/proc/{process.pid}/fd/2") == "/dev/null"
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
