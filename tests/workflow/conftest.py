import pytest


@pytest.fixture(params=["fork", "spawn"])
def start_method(request, monkeypatch):
    """Runs the test with both ways of starting worker processes."""
    monkeypatch.setenv("FOLDWISE_START_METHOD", request.param)
    return request.param
