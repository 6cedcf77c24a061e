"""The tiny preset, unchanged but for its seed, has to learn to play."""

import re
import shlex

import pytest
from programs import Programs


@pytest.fixture(scope="module")
def learnt(tmp_path_factory, cache_home):
    rengo = Programs(tmp_path_factory.mktemp("learning"), cache_home)
    rengo.run(
        "server",
        "start",
        "run",
        "--preset",
        "tiny",
        "--generations",
        5,
        "--local-clients",
        1,
        "--listen",
        "127.0.0.1:0",
        "--set",
        "run.seed=1 local.backend=cpu",
        timeout=1500,
    )
    rengo.run("server", "export-network", "run", "best", "-o", "best")
    rengo.run("server", "export-network", "run", 0, "-o", "bootstrap")
    return rengo


def match(rengo, first, second, games):
    def engine(network, visits):
        return shlex.join(
            rengo.command(
                "engine",
                "gtp",
                "-w",
                network,
                "--visits",
                visits,
                "--backend",
                "cpu",
                "--threads",
                1,
            )
        )

    return rengo.json(
        "engine",
        "match",
        "--first",
        engine(*first),
        "--second",
        engine(*second),
        "--size",
        7,
        "--komi",
        9,
        "--games",
        games,
        "--seed",
        1,
    )


def test_the_best_network_beats_the_bootstrap(learnt):
    status = learnt.json("server", "status", "run")
    assert status["generation"] == 5
    assert status["promotions"] >= 1
    result = match(learnt, ("best", 16), ("bootstrap", 16), 100)
    assert result["distinct_games"] == 100
    assert result["first_wins"] >= 90, result


def test_search_beats_the_same_networks_raw_policy(learnt):
    result = match(learnt, ("best", 64), ("best", 1), 60)
    assert result["first_wins"] >= 2 * result["second_wins"], result


def test_self_play_is_varied_and_neither_collapses_nor_runs_on(learnt):
    learnt.run("server", "export-games", "run", "-o", "games")
    texts = [path.read_text() for path in (learnt.folder / "games").iterdir()]
    trained = [text for text in texts if "PB[000000-" not in text]
    games = [tuple(re.findall(r";[BW]\[(\w*)\]", text)) for text in trained]
    assert len(games) >= 100
    assert len(set(games)) == len(games)
    # Passing is allowed after 24 moves, and the cap is 98.
    assert sum(len(moves) <= 26 for moves in games) < 0.05 * len(games)
    assert sum(len(moves) >= 98 for moves in games) < 0.02 * len(games)
