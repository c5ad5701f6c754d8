import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.processes import serving

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def chromium():
    if not shutil.which("chromium") and shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-q"], check=True)
        subprocess.run(["apt-get", "install", "-qy", "chromium"], check=True)
    assert shutil.which("chromium"), "Install Chromium, and put it on PATH as chromium."
    return shutil.which("chromium")


@contextmanager
def helpdesk(*arguments, env=None):
    app = Path(__file__).with_name("helpdesk.py")
    with serving(app, "--http-port", 0, *arguments, env=env) as server:
        server.url = re.search(r"http://\S+", server.log)[0]
        yield server


@pytest.fixture(scope="session")
def live():
    """A server with no database."""
    with helpdesk() as server:
        yield server


@pytest.fixture
def start_helpdesk():
    return helpdesk


@pytest.fixture
async def page(chromium):
    """A tab. The test fails if a script does, or if the page breaks its security policy."""
    faults = []

    def on_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        tab = await browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("console", on_console)
        yield tab
        await browser.close()
    assert faults == []
