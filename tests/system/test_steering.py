"""What an operator does to a run that has a real trainer and a real client."""

import re
import shlex

import pytest
from hosting import ANY_PORT, BRIEFLY, CPU_CLIENT, SMALL, Server
from programs import peer, wait_until

QUICK = (*SMALL, "--set", "gate.enabled=false gate.games=4 gate.visits=2 rating.interval=0")
UNTIL = (*ANY_PORT, *CPU_CLIENT, "--set", "stop.notice_seconds=0", "--generations")


@pytest.fixture
def live(rengo):
    server = Server(rengo, *QUICK, *CPU_CLIENT)
    wait_for(server, lambda status: status["generation"] >= 2, "two generations")
    return server


def wait_for(server, condition, what):
    return wait_until(lambda: condition(status := server.status()) and status, what)


def steer(rengo, command, *arguments):
    return rengo.json("server", command, "run", *arguments)


def pause(server):
    steer(server.rengo, "pause")

    def is_still():
        # A train job that no trainer has taken yet stays open.
        overview = server.call("GET", "overview")[1]
        return overview["clients"] == 0 and overview["loop"]["training"]["state"] != "running"

    wait_until(is_still, "the last jobs")
    return server.status()


def test_a_pause_a_setting_and_a_roll_back(rengo, live, tmp_path):
    paused = pause(live)
    assert paused["paused"]
    assert live.lease()["jobs"] == []
    changes = steer(rengo, "set", "self_play.visits=3", "train.games = 5, game.other_sizes=6")[
        "changes"
    ]
    assert [(c["setting"], c["new"], c["generation"]) for c in changes] == [
        (key, value, paused["generation"])
        for key, value in (("game.other_sizes", "6"), ("self_play.visits", 3), ("train.games", 5))
    ]
    live.program.wait_for_log("self_play.visits changed from 4 to 3")
    assert "self_play.visits = 3 " in (tmp_path / "run/settings.toml").read_text()

    earlier = [n for n in paused["networks"] if n["has_trainer_state"]][-2]
    assert steer(rengo, "rollback", earlier["name"])["state"] == "promoted"
    status = live.status()
    assert status["best"]["name"] == status["training"]["head"] == earlier["name"]
    assert status["networks"][-1]["state"] == "rolled_back"
    assert steer(rengo, "resume")["changed"]
    wait_for(live, lambda s: s["best"]["generation"] > paused["generation"] + 1, "more training")

    history = steer(rengo, "history")
    assert history["first_settings"]["self_play.visits"] == 4
    assert [c["command"] for c in history["changes"] if "command" in c] == [
        "pause",
        "rollback",
        "resume",
    ]
    assert "set aside" in rengo.run("server", "networks", "run").stdout
    assert steer(rengo, "check")["damage"] == []


def test_an_outside_network_is_gated_matched_and_promoted(rengo, live, tmp_path):
    rengo.run(
        "engine",
        "new-network",
        "--architecture",
        "alphazero",
        "--blocks",
        1,
        "--channels",
        4,
        "-o",
        "other",
    )
    name = steer(rengo, "submit", "other")["name"]
    wait_for(
        live,
        lambda s: any(m["candidate"] == name and m["finished"] for m in s["matches"]),
        "its gate",
    )
    number = steer(rengo, "match", name, 0, "--games", 6, "--visits", 2)["id"]
    wait_for(
        live, lambda s: any(m["id"] == number and m["finished"] for m in s["matches"]), "the match"
    )
    pause(live)
    promoted = steer(rengo, "promote", name)
    assert promoted["rating_low"] < promoted["rating"] < promoted["rating_high"]
    assert live.status()["best"]["name"] == name

    steer(rengo, "export-games", "--matches", "-o", "matches")
    games = [path.read_text() for path in sorted((tmp_path / "matches").glob(f"{number:06}-*.sgf"))]
    assert [f"PB[{name}]" in text for text in games] == [True, False] * 3


def test_a_larger_network_takes_over(rengo, live):
    assert "give more" in rengo.run("server", "grow", "run", "--channels", 4, status=2).stderr
    steer(rengo, "grow", "--blocks", 2, "--channels", 16)
    grown = wait_for(live, lambda s: s["best"]["channels"] == 16, "the larger network")
    later = wait_for(live, lambda s: s["generation"] > grown["generation"], "its successor")
    assert later["networks"][-1]["blocks"] == 2


def test_runs_start_from_a_checkpoint_of_a_live_one(rengo, live):
    saved = steer(rengo, "checkpoint", "-o", "saved")
    live.program.stop()
    origin = rengo.json("server", "status", "saved")
    assert "holds a run" in rengo.run("server", "checkpoint", "run", "-o", "saved", status=1).stderr
    wrong = ("--from", "saved", "--set", "network.blocks=3", *BRIEFLY)
    assert "cannot change" in rengo.run("server", "start", "wrong", *wrong, status=2).stderr
    assert not (rengo.folder / "wrong").exists()
    rengo.run("server", "set", "saved", f"target.command={peer('gnugo')} --mode gtp")
    for seed in (1, 2):
        flags = ("--from", "saved", "--set", f"run.seed={seed}", *UNTIL, saved["generation"] + 1)
        assert "fresh optimizer" not in rengo.run("server", "start", f"new-{seed}", *flags).stderr
        status = rengo.json("server", "status", f"new-{seed}")
        assert status["run"] != origin["run"]
        assert status["games"] >= saved["games"]
        assert status["networks"][-2]["sha256"] == origin["networks"][-1]["sha256"]
        assert status["target"] is None
        assert rengo.json("server", "check", f"new-{seed}")["damage"] == []
    assert rengo.json("server", "status", "saved")["games"] == saved["games"]


def test_a_gtp_program_as_the_target_can_end_the_run(rengo, tmp_path):
    command = shlex.join([peer("gnugo"), "--mode", "gtp", "--level", "0"])
    target = f"target.command='{command}' target.games=2 target.visits=2"
    target += " target.win_share=0 target.stop=true"
    log = rengo.run("server", "start", "run", *QUICK, *UNTIL, 0, "--set", target).stderr
    assert re.search(r"after [\d.]+ minutes of training, beats the target", log)
    assert "target.stop ends the run" in log
    result = steer(rengo, "status")["target"]
    assert result["wins"] + result["losses"] + result["draws"] == 2
    assert len(list((tmp_path / "run/target" / result["network"]).glob("*.sgf"))) == 2


def test_a_target_that_was_named_by_a_relative_path_plays_from_another_folder(rengo, tmp_path):
    (tmp_path / "my peer").symlink_to(peer("gnugo"))
    rengo.run("server", "start", "run", *QUICK, *BRIEFLY)
    target = """target.command='"./my peer" --mode gtp --level 0' target.games=2 target.visits=2"""
    steer(rengo, "set", target)
    rengo.folder = tmp_path / "run"
    rengo.run("server", "start", ".", *UNTIL, 1)
    assert rengo.json("server", "status", ".")["target"] is not None


def test_a_network_as_the_target_meets_the_last_best(rengo):
    rengo.run("engine", "new-network", "--blocks", 1, "--channels", 4, "-o", 'a "b" c')
    target = """target.network='a "b" c' target.games=2 target.visits=2"""
    rengo.run("server", "start", "run", *QUICK, *UNTIL, 2, "--set", target)
    status = steer(rengo, "status")
    assert status["target"]["network"] == status["best"]["name"]


@pytest.mark.parametrize(
    "flags",
    [
        ("--preset", "alphazero"),
        ("--preset", "19x19", "--set", "gate.games=2 gate.visits=1 train.min_seconds=0"),
        ("--set", "frozen.share=0.5 resign.enabled=true gate.method=sprt game.other_sizes=5,7"),
    ],
)
def test_presets_and_methods_complete_generations_with_their_sizes_turned_down(rengo, flags):
    small = (
        "network.blocks=1 network.channels=8 self_play.visits=2 train.games=2 train.batch_size=16 "
        "train.max_samples=64 train.min_seconds=0 local.client_settings='client.games=2'"
    )
    rengo.run("server", "start", "run", *flags, "--set", small, *UNTIL, 2)
    assert steer(rengo, "status")["generation"] == 2
    assert steer(rengo, "check")["damage"] == []


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("set", "gate.treshold=1"), 2, "did you mean 'gate.threshold'"),
        (("set", "gate.games=4", "gate.threshold=2"), 2, "from 0 to 1"),
        (("set", "game.board_size=9"), 2, "cannot change"),
        (("set", "stop.minutes=3"), 2, "one start only"),
        (("set", "target.command=./absent"), 2, "the target cannot play"),
        (("set",), 2, "SETTINGS"),
        (("submit", "absent"), 1, "absent"),
        (("promote", "9"), 1, "no network '9'"),
        (("rollback", "heron"), 1, "no network 'heron'"),
        (("match", "0", "best"), 2, "two networks"),
    ],
)
def test_a_wrong_command_changes_nothing(rengo, tmp_path, arguments, status, message):
    rengo.run("server", "start", "run", *SMALL, *BRIEFLY)
    before = (tmp_path / "run/settings.toml").read_text()
    assert message in rengo.run("server", arguments[0], "run", *arguments[1:], status=status).stderr
    assert (tmp_path / "run/settings.toml").read_text() == before
    assert steer(rengo, "history")["changes"] == []
