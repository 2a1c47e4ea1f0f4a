import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from platecount_common.roles import Role
from tests.client import Client
from tests.support import RunningServer
from tests.web.browsing import CHROMIUM_FLAGS, Browser

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def chromium():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with RunningServer(tmp_path_factory.mktemp("web")) as running:
        yield running


@pytest.fixture(scope="module")
def admin(server):
    return Client(server, server.token(Role.ADMIN))


@pytest.fixture
def browse(chromium, server, request):
    """Opens the app in a fresh profile. The test fails if it errs, or calls another host."""
    opened = []

    def open_app(url=server.url, **options):
        opened.append(
            Browser(
                chromium.new_context(**{"viewport": {"width": 1366, "height": 768}} | options), url
            )
        )
        return opened[-1]

    yield open_app
    for number, browser in enumerate(opened):
        browser.page.screenshot(path=Path("build/web") / f"{request.node.name}-{number}.png")
        browser.page.context.close()
    assert [fault for browser in opened for fault in browser.faults] == []
