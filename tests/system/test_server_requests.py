"""What rengo-server makes of bad requests, through real sockets."""

import base64
import hashlib
import struct
import zlib

import pytest
from hosting import SMALL, Server
from programs import wait_until


@pytest.fixture
def server(rengo):
    return Server(rengo, *SMALL, "--no-trainer")


def chunk(kind, payload):
    framed = kind + struct.pack("<I", len(payload)) + payload
    return framed + struct.pack("<I", zlib.crc32(framed))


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
