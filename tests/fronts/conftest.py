import pytest

from toolwire import server
from toolwire.settings import load_settings


@pytest.fixture
def keepalive(monkeypatch):
    """Call it to have the next server ping more often than the setting allows."""

    def every(seconds):
        def load(**given):
            return load_settings(**given).model_copy(update={"keepalive": seconds})

        monkeypatch.setattr(server, "load_settings", load)

    return every


@pytest.fixture
def short_flush(monkeypatch):
    """A stopping server soon gives up on the calls that outlast its grace."""
    monkeypatch.setattr(server, "_FLUSH_SECONDS", 0.25)
