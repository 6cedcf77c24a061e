"""rengo-client against loopback mocks of the clouds' metadata services.

Never name a cloud here without --cloud-url: the client would call the real service's address.
"""

import json
import threading
import urllib.parse

import pytest
from fleet import client
from fronts import Site
from programs import wait_until


def gce(request, notice):
    url = urllib.parse.urlsplit(request.path)
    query = dict(urllib.parse.parse_qsl(url.query))
    if request.headers["Metadata-Flavor"] != "Google":
        return request.reply(403)
    if url.path != "/computeMetadata/v1/instance/preempted":
        return request.reply(404)
    if query.get("wait_for_change") == "true" and query.get("last_etag") == "e1":
        notice.wait(int(query["timeout_sec"]))
    body, etag = (b"TRUE", "e2") if notice.is_set() else (b"FALSE", "e1")
    return request.reply(200, body, {"ETag": etag})


def aws(request, notice):
    # The token expires as the notice comes.
    is_ending = notice.is_set()
    token = "second" if is_ending else "first"
    if (request.command, request.path) == ("PUT", "/latest/api/token"):
        has_ttl = 1 <= int(request.headers.get("X-aws-ec2-metadata-token-ttl-seconds", 0)) <= 21600
        return request.reply(200 if has_ttl else 400, token.encode())
    if request.headers["X-aws-ec2-metadata-token"] != token:
        return request.reply(401)
    if request.path != "/latest/meta-data/spot/instance-action" or not is_ending:
        return request.reply(404)
    return request.reply(200, b'{"action": "terminate", "time": "2030-01-01T00:00:00Z"}')


def azure(request, notice):
    events = [("Freeze", "set_1"), ("Preempt", "set_2")] + notice.is_set() * [("Preempt", "set_1")]
    documents = {
        "/metadata/instance?api-version=2021-02-01": {"compute": {"name": "set_1"}},
        "/metadata/scheduledevents?api-version=2020-07-01": {
            "DocumentIncarnation": len(events),
            "Events": [{"EventType": kind, "Resources": [name]} for kind, name in events],
        },
    }
    if request.command != "GET" or request.headers["Metadata"] != "true":
        return request.reply(400)
    return request.reply(200, json.dumps(documents[request.path]).encode())


def watching(server, cloud, mock, *flags):
    return client(server.url, "state", "--cloud", cloud, "--cloud-url", mock.url, *flags)


@pytest.mark.parametrize(
    ("service", "words"),
    [
        (gce, "Google Cloud is preempting this VM"),
        (aws, "AWS is about to terminate this instance"),
        (azure, "Azure is preempting this VM"),
    ],
)
def test_a_notice_stops_it_like_a_signal(rengo, server, service, words):
    notice = threading.Event()
    with Site(lambda request: service(request, notice)) as mock:
        playing = rengo.start(
            *watching(server, service.__name__, mock, "-g", 2, "--token", "t0ken")
        )
        wait_until(lambda: len(mock.seen) >= 2 and server.status()["games"] > 0, "a game")
        assert "stopping" not in playing.log()
        notice.set()
        assert playing.wait() == 0
    assert playing.log().count(words) == 1 and "stopping" in playing.log()
    assert f"finished {server.status()['games']} game" in playing.log()
    assert mock.header_values("Authorization") == {None}


def test_a_service_that_fails_costs_one_warning_and_no_game(rengo, server):
    with Site(lambda request: request.reply(503)) as mock:
        playing = rengo.start(*watching(server, "gce", mock, "-g", 2))
        wait_until(lambda: len(mock.seen) >= 3 and server.status()["games"] > 0, "three tries")
        mock.answer = lambda request: request.reply(200, b"FALSE")
        playing.wait_for_log("the gce metadata service answers")
        assert playing.stop() == 0
    assert playing.log().count("warning") == 1 and "HTTP status 503" in playing.log()


def test_it_is_off_unless_a_cloud_is_named(rengo, server):
    with Site(lambda request: request.reply(200, b"TRUE")) as mock:
        rengo.run(*client(server.url, "state", "--cloud-url", mock.url, "--max-games", 2))
    assert mock.seen == []
    assert server.status()["games"] == 2


def test_a_malformed_url_is_wrong_usage(rengo, server):
    arguments = client(server.url, "state", "--cloud", "gce", "--cloud-url", "ftp://127.0.0.1")
    assert "--cloud-url" in rengo.run(*arguments, status=2).stderr
    assert not (rengo.folder / "state").exists()
