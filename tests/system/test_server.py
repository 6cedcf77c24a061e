"""rengo-server's commands and errors, through real processes and sockets."""

import base64
import contextlib
import hashlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest
from programs import BIN, free_port, wait_until

SMALL = (
    "--preset",
    "tiny",
    "--set",
    "game.board_size=5 network.blocks=1 network.channels=8 "
    "self_play.visits=4 train.games=4 train.batch_size=16 train.holdout_share=0",
)
ANY_PORT = ("--listen", "127.0.0.1:0")
BRIEFLY = (*ANY_PORT, "--no-trainer", "--minutes", "0.001", "--set", "stop.notice_seconds=0")
CPU_CLIENT = ("--local-clients", "1", "--set", "local.backend=cpu local.client_threads=1")


class Server:
    def __init__(self, rengo, *flags):
        self.rengo = rengo
        self.program = rengo.start("server", "start", "run", *ANY_PORT, *flags)
        self.program.wait_for_log("listening on")
        self.port = int(
            re.search(r"listening on http://127\.0\.0\.1:(\d+)\n", self.program.log())[1]
        )
        self.sender = {
            "protocol": 1,
            "run": self.call("GET", "run")[1]["run"],
            "worker": os.urandom(16).hex(),
        }

    def call(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as link:
            link.request(
                method, f"/api/v1/{path}", json.dumps(body) if isinstance(body, dict) else body
            )
            reply = link.getresponse()
            return reply.status, json.load(reply)

    def raw(self, request):
        with socket.create_connection(("127.0.0.1", self.port), 60) as link:
            link.sendall(request)
            link.shutdown(socket.SHUT_WR)
            return link.makefile("rb").read()

    def lease(self, role="player", wanted=1):
        return self.call(
            "POST",
            "lease",
            {"sender": self.sender, "role": role, "sequence": 0, "held": [], "wanted": wanted},
        )[1]

    def status(self):
        return self.call("GET", "status")[1]

    def play(self, games):
        self.rengo.run(
            "client",
            "--server",
            f"http://127.0.0.1:{self.port}",
            "--state-dir",
            "client",
            "--backend",
            "cpu",
            "--threads",
            1,
            "--max-games",
            games,
        )

    def child(self, name, life=0):
        def started():
            return re.findall(rf"started {name} as process (\d+)", self.program.log())[life:]

        return int(wait_until(started, name)[0])


@pytest.fixture
def server(rengo):
    return Server(rengo, *SMALL, "--no-trainer")


def sql(folder, statement):
    with contextlib.closing(sqlite3.connect(folder / "run" / "run.db")) as database, database:
        return database.execute(statement).fetchall()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def chunk(kind, payload):
    framed = kind + struct.pack("<I", len(payload)) + payload
    return framed + struct.pack("<I", zlib.crc32(framed))


def test_the_commands_work_beside_a_running_server(rengo, server, tmp_path):
    server.play(6)
    status = rengo.json("server", "status", "run")
    assert status == server.status()
    assert [status[key] for key in ("games", "games_resumed", "generation", "promotions")] == [
        6,
        0,
        0,
        0,
    ]
    assert status["best"]["name"] in rengo.run("server", "status", "run").stdout

    for name in ("best", "0", status["best"]["name"]):
        rengo.run("server", "export-network", "run", name, "-o", f"{name}.net")
        assert (
            hashlib.sha256((tmp_path / f"{name}.net").read_bytes()).hexdigest()
            == status["best"]["sha256"]
        )
    assert (
        "no network '7'"
        in rengo.run("server", "export-network", "run", 7, "-o", "x", status=1).stderr
    )

    rengo.run("server", "export-games", "run", "-o", "games")
    ids = {row[0].hex() for row in sql(tmp_path, "SELECT id FROM games")}
    assert {file.name for file in (tmp_path / "games").iterdir()} == {f"{id}.sgf" for id in ids}
    assert re.search(r"SZ\[5\].*RE\[", (tmp_path / "games" / f"{ids.pop()}.sgf").read_text(), re.S)
    assert rengo.json("server", "check", "run") == {"games": 6, "networks": 1, "damage": []}


@pytest.mark.parametrize(
    ("number", "status"),
    [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0), (signal.SIGKILL, -9)],
)
def test_a_run_continues_after_any_stop(rengo, server, number, status):
    server.play(2)
    before = server.status()
    assert server.program.stop(number) == status
    assert rengo.json("server", "status", "run")["games"] == 2
    again = Server(rengo, "--no-trainer")
    again.play(1)
    after = again.status()
    assert (after["run"], after["best"], after["games"]) == (before["run"], before["best"], 3)
    rengo.run("server", "check", "run")


def test_check_names_what_is_damaged(rengo, server, tmp_path):
    server.play(2)
    name = server.status()["best"]["name"]
    server.program.stop()
    [(game,)] = sql(tmp_path, "SELECT id FROM games WHERE serial = 2")
    sql(tmp_path, "UPDATE game_records SET bytes = substr(bytes, 1, 300) WHERE serial = 2")
    [network] = (tmp_path / "run" / "networks").iterdir()
    os.truncate(network, 1000)

    errors = rengo.run("server", "check", "run", status=1).stderr
    assert f"game {game.hex()}" in errors and f"network {name}" in errors
    assert errors.count("error:") == 2
    assert (
        "damaged"
        in rengo.run("server", "export-network", "run", "best", "-o", "x", status=1).stderr
    )
    assert not (tmp_path / "x").exists()
    assert "damaged" in rengo.run("server", "start", "run", *BRIEFLY, status=1).stderr

    os.truncate(tmp_path / "run" / "run.db", 20000)
    assert "restore it from a backup" in rengo.run("server", "check", "run", status=1).stderr
    assert "restore it from a backup" in rengo.json("server", "check", "run", status=1)["damage"][0]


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


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--generatons", "3"), "did you mean '--generations'"),
        (("--preset", "huge"), "tiny, 9x9, 19x19"),
        (("--set", "gate.treshold=0.6"), "did you mean 'gate.threshold'"),
        (("--set", "gate.threshold=55"), "from 0 to 1"),
        (("--listen", "http://127.0.0.1:0"), "drop 'http://'"),
        (("--listen", "8650"), "HOST:PORT"),
        (("--listen", "127.0.0.1:65536"), "HOST:PORT"),
    ],
)
def test_wrong_usage_creates_nothing(rengo, tmp_path, flags, message):
    assert message in rengo.run("server", "start", "run", *BRIEFLY, *flags, status=2).stderr
    assert not (tmp_path / "run").exists()


def test_settings_are_layered_and_stay_with_the_run(rengo, tmp_path):
    def shown(*flags, **options):
        done = rengo.run("server", "start", "run", "--show-settings=json", *flags, **options)
        return {
            key: (item["value"], item["origin"]) for key, item in json.loads(done.stdout).items()
        }

    assert shown()["game.board_size"] == (9, "default")
    assert shown("--preset", "19x19")["game.board_size"] == (19, "preset 19x19")
    rengo.run("server", "start", "run", *BRIEFLY, "--preset", "tiny", "--set", "gate.games=10")
    rengo.run("server", "start", "run", *BRIEFLY, "--set", "gate.visits=5")

    (tmp_path / "more.toml").write_text("[train]\ngames = 1\nreuse = 1\nbatch_size = 2\n")
    layers = shown(
        "--config",
        "more.toml",
        "--set",
        "train.batch_size=4",
        env={"RENGO_TRAIN_REUSE": "5", "RENGO_TRAIN_BATCH_SIZE": "3"},
    )
    assert layers["gate.games"] == (10, "run/settings.toml")
    assert layers["gate.visits"] == (5, "run/settings.toml")
    assert layers["train.games"] == (1, "more.toml")
    assert layers["train.reuse"] == (5, "$RENGO_TRAIN_REUSE")
    assert layers["train.batch_size"] == (4, "--set")
    assert layers["stop.minutes"] == (0, "default")

    path = tmp_path / "run" / "settings.toml"
    edited = b"\xef\xbb\xbf# mine\r\n" + path.read_bytes().replace(
        b"visits = 5", b"visits = 6"
    ).replace(b"\n", b"\r\n")
    path.write_bytes(edited)
    rengo.run("server", "start", "run", *BRIEFLY, "--preset", "tiny")
    assert shown()["gate.visits"][0] == 6
    for change in (
        ("--preset", "9x9"),
        ("--set", "game.board_size=9"),
        ("--set", "network.blocks=2"),
    ):
        assert (
            "cannot change"
            in rengo.run("server", "start", "run", *BRIEFLY, *change, status=2).stderr
        )
    assert path.read_bytes() == edited


def test_a_seed_decides_the_bootstrap_network(rengo):
    def bootstrap(folder, seed):
        rengo.run("server", "start", folder, *SMALL, *BRIEFLY, "--set", f"run.seed={seed}")
        return rengo.json("server", "status", folder)["best"]["sha256"]

    assert bootstrap("a", 7) == bootstrap("b", 7) != bootstrap("c", 8)
    assert bootstrap("d", 0) != bootstrap("e", 0)


def test_bad_requests_get_a_problem_and_the_server_goes_on(server):
    for method, path, body, status, text in [
        ("POST", "lease", '{"sender": ', 400, "malformed JSON"),
        ("POST", "lease", b"\xff\xfe", 400, "malformed JSON"),
        ("POST", "games", "[" * 1000, 400, "nested"),
        ("POST", "games", {"sender": server.sender, "games": 3}, 400, "'games' must be an array"),
        (
            "POST",
            "games",
            {"sender": server.sender | {"protocol": 2}, "games": []},
            426,
            "protocol 1",
        ),
        (
            "POST",
            "games",
            {"sender": server.sender | {"run": "0" * 32}, "games": []},
            409,
            "has run",
        ),
        ("GET", "files/../run.db", None, 400, "hexadecimal"),
        ("GET", "files/" + "0" * 64, None, 404, "no file"),
        ("PUT", "files/" + "0" * 64, "x", 400, "'epoch'"),
        ("PUT", f"files/{'0' * 64}?job={'0' * 32}&epoch=1", "x" * 3_000_000, 409, "no such lease"),
        ("DELETE", "run", None, 404, "DELETE"),
    ]:
        code, problem = server.call(method, path, body)
        assert code == status and text in problem["message"], problem

    post = b"POST /api/v1/games HTTP/1.1\r\n"
    assert server.raw(b"hello\r\n\r\n").startswith(b"HTTP/1.1 400")
    assert server.raw(post + b"Content-Length: 50\r\n\r\n{").startswith(b"HTTP/1.1 400")
    assert server.raw(post + b"Content-Length: 99999999999\r\n\r\n").startswith(b"HTTP/1.1 413")
    assert server.raw(post + b"Transfer-Encoding: chunked\r\n\r\nfffffff\r\n").startswith(
        b"HTTP/1.1 413"
    )
    assert server.raw(post + b"X: " + b"x" * 9000 + b"\r\n\r\n").startswith(b"HTTP/1.1 413")
    assert server.raw(post + b"Expect: 100-continue\r\nContent-Length: 1\r\n\r\n{").startswith(
        b"HTTP/1.1 100"
    )
    assert server.raw(b"GET /api/v1/run HTTP/1.1\r\n\r\n" * 3).count(b"HTTP/1.1 200") == 3


def test_an_illegal_game_is_refused_with_its_move(rengo, server):
    reply = server.lease()
    [job] = reply["jobs"]
    author = (
        bytes.fromhex(server.sender["worker"] + 2 * reply["best"]["sha256"]) + b"\3\0cpu\4\0fp32"
    )
    move_at_a1 = struct.pack("<6H", 0, 0, 0, 0, 0, 0)
    record = base64.b64decode(job["record"]) + chunk(
        b"S", author + struct.pack("<H", 2) + 2 * move_at_a1
    )
    games = [
        {"id": job["id"], "record": base64.b64encode(sent).decode()}
        for sent in (record, record[:-3])
    ]
    receipts = server.call("POST", "games", {"sender": server.sender, "games": games})[1][
        "receipts"
    ]
    assert [receipt["verdict"] for receipt in receipts] == ["refused", "refused"]
    assert "move 2 (White A1) is illegal" in receipts[0]["reason"]
    assert server.status()["games"] == 0
    rengo.run("server", "check", "run")


def test_a_wrong_hash_and_a_truncated_network_are_refused(rengo, server, tmp_path):
    server.play(4)
    [job] = wait_until(lambda: server.lease("trainer")["jobs"], "a train job")
    [bootstrap] = (tmp_path / "run" / "networks").iterdir()
    network = bootstrap.read_bytes()[:-100]
    digest = hashlib.sha256(network).hexdigest()
    path = f"files/{digest}?job={job['id']}&epoch={job['epoch']}"
    assert server.call("PUT", path, network + b"!")[1]["error"] == "wrong_hash"
    assert server.call("PUT", path, network)[1]["verdict"] == "stored"

    result = {
        "network": digest,
        "state": digest,
        "losses": {},
        "holdout_losses": {},
        "samples": 1,
        "seconds": 1,
        "device": "test",
    }
    receipt = server.call(
        "POST",
        "training",
        {"sender": server.sender, "id": job["id"], "epoch": job["epoch"], "result": result},
    )[1]
    assert receipt["verdict"] == "refused" and "unsound" in receipt["reason"]
    status = server.status()
    assert status["generation"] == 0 and "unsound" in status["warnings"][0]
    assert list((tmp_path / "run" / "networks").iterdir()) == [bootstrap]
    assert wait_until(lambda: server.lease("trainer")["jobs"], "a retry")[0]["id"] != job["id"]
    rengo.run("server", "check", "run")


def test_workers_are_told_when_the_run_is_finished(rengo):
    server = Server(
        rengo, *SMALL, "--no-trainer", "--minutes", "0.001", "--set", "stop.notice_seconds=600"
    )
    wait_until(lambda: server.lease()["run_finished"], "the notice")
    assert server.lease()["jobs"] == []
    assert server.program.stop() == 0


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


def test_a_first_start_that_is_killed_can_be_repeated(rengo, tmp_path):
    # The limit lets the database and the settings through, but not the first network.
    done = subprocess.run(
        [
            "prlimit",
            "--fsize=300000",
            "--core=0",
            *rengo.command("server", "start", "run", *BRIEFLY, "--set", "network.channels=64"),
        ],
        cwd=tmp_path,
        env=rengo.env,
        timeout=300,
        check=False,
    )
    assert done.returncode == -signal.SIGXFSZ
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


def test_keys_added_to_the_settings_file_outlast_a_rewrite(rengo, tmp_path):
    rengo.run("server", "start", "run", *SMALL, *BRIEFLY)
    path = tmp_path / "run" / "settings.toml"
    with path.open("a") as file:
        file.write("http.listen = '127.0.0.1:1'\nstop.generations = 7\n")
        file.write("[local]\nclient_settings = 'client.games=\"3\"'\n")
    rengo.run("server", "start", "run", *BRIEFLY, "--set", "gate.games=10")
    shown = json.loads(rengo.run("server", "start", "run", "--show-settings=json").stdout)
    assert shown["gate.games"]["value"] == 10
    assert shown["http.listen"]["value"] == "127.0.0.1:1"
    assert shown["stop.generations"]["value"] == 7
    assert shown["local.client_settings"]["value"] == 'client.games="3"'
    assert shown["stop.minutes"]["origin"] == "default"


@pytest.mark.parametrize("text", [None, "", "\r\n# nothing\r\n"])
@pytest.mark.parametrize(
    "flags", [("--preset", "tiny"), (*SMALL, "--set", "run.seed=9007199254740993")]
)
def test_lost_settings_come_from_the_database_and_the_preset(rengo, tmp_path, flags, text):
    def warns(*flags):
        return "missing or empty" in rengo.run("server", "start", "run", *BRIEFLY, *flags).stderr

    assert not warns(*flags)
    path = tmp_path / "run" / "settings.toml"
    path.unlink()
    if text is not None:
        path.write_text(text)
    assert warns()
    assert "train.games = 200 " in path.read_text()
    assert not warns()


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


def test_an_ignored_hangup_stays_ignored(rengo):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        server = Server(rengo, *SMALL, "--no-trainer")
    finally:
        signal.signal(signal.SIGHUP, before)
    server.program.process.send_signal(signal.SIGHUP)
    server.play(1)
    assert server.status()["games"] == 1
    assert server.program.stop() == 0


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
