"""Debian's autogtp and leelaz against a run.

autogtp has a public server's address built in, so test_autogtp.py runs this file in a network
namespace with nothing but loopback. Anywhere else it fails before it starts anything.
"""

import shutil
import subprocess

import pytest
from autogtp_run import CURL, Host
from namespace import assert_only_loopback, bring_loopback_up
from programs import peer, wait_until

AUTOGTP = "/usr/lib/leelaz/bin/autogtp"
# Tuning OpenCL takes minutes on PoCL. With --cpu-only, --tune-only goes on to read commands.
LEELAZ = """#!/bin/sh
case "$*" in *--tune-only*) exec </dev/null ;; esac
exec {} --cpu-only "$@"
"""


@pytest.fixture(autouse=True)
def loopback():
    bring_loopback_up()


def contribute(host, games):
    folder = host.rengo.folder / "volunteer"
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    (folder / "bin" / "leelaz").write_text(LEELAZ.format(peer("leelaz")))
    (folder / "bin" / "leelaz").chmod(0o755)
    env = host.volunteer_env(folder / "bin")
    assert_only_loopback()
    assert shutil.which("curl", path=env["PATH"]) == str(CURL)
    # As it exits, autogtp may store a game that it has only just begun, and not resume it.
    for stored in folder.glob("storefile*.bin"):
        stored.unlink()
    log = folder / "autogtp.log"
    # At the end of its input, autogtp would spin.
    with (
        log.open("w") as output,
        subprocess.Popen(
            [AUTOGTP, "--maxgames", str(games)],
            cwd=folder,
            env=env,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
        ) as autogtp,
    ):
        try:
            autogtp.wait(600)
        finally:
            autogtp.kill()
    assert log.read_text().count("stored in database") == games, log.read_text()


def test_its_self_play_is_trained_on_and_its_match_games_decide_the_gate(rengo):
    host = Host(rengo)
    contribute(host, 1)
    wait_until(lambda: host.server.status()["generation"] == 1, "a candidate")
    status = host.server.status()
    assert (status["games"], status["unaudited"]["games"]) == (1, 1)
    assert status["training"]["last_result"]["samples"] > 0
    candidate = status["networks"][1]["name"]
    rengo.run("server", "export-games", "run", "-o", "games")
    [sgf] = (rengo.folder / "games").iterdir()
    assert "C[Unaudited" in sgf.read_text()

    # These games are resigned as soon as leelaz allows it.
    host.server.program.stop()
    host = Host(rengo, "--no-trainer", settings="compat.resign_percent=50")
    host.server.program.wait_for_log(f"autogtp can fetch {candidate}")
    contribute(host, 1)
    if not host.server.status()["last_match"]["finished"]:
        contribute(host, 1)
    status = host.server.status()
    match = status["last_match"]
    assert match["finished"]
    assert status["unaudited"]["match_games"] == match["wins"] + match["losses"] > 0

    report = rengo.json("server", "withdraw-unaudited", "run")
    assert report["networks_trained"] == report["networks_judged"] == [candidate]
    rengo.run("server", "check", "run")
