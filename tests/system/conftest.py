"""Fixtures for the tests that run whole programs."""

import pytest
from fleet import Relay, Server, serving
from programs import Programs


@pytest.fixture(scope="session")
def cache_home(tmp_path_factory):
    """Shared by all tests, so that OpenCL kernels are compiled once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def rengo(tmp_path, cache_home):
    programs = Programs(tmp_path, cache_home)
    yield programs
    programs.stop_all()


@pytest.fixture
def server(rengo):
    return Server(rengo).start()


@pytest.fixture
def relay(server):
    with serving(Relay(server.url)) as running:
        yield running
