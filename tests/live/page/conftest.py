"""Browsers, and the two ways in which the page is served.

KVGAUGE_PAGE names the static page (default: dist/page, from `make page`). Where that is not built,
the tests that need it skip, and the others run against `kvgauge serve`.
"""

import functools
import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("gguf")

from . import hosts  # noqa: E402

STATIC = Path(__file__).parents[3] / os.environ.get("KVGAUGE_PAGE", "dist/page")
PATIENCE_MILLISECONDS = 60_000
playwright.expect.set_options(timeout=PATIENCE_MILLISECONDS)

QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.safebrowsing.downloads.remote.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "ui.prefersReducedMotion": 1,
    # Firefox otherwise starts spare processes, and compiles the whole module a second time.
    "dom.ipc.processPrelaunch.enabled": False,
    "javascript.options.wasm_optimizingjit": False,
}


@pytest.fixture(scope="package")
def launch(need):
    """Gives a browser by name. Its own networking is off, and all but loopback is a dead end."""
    with playwright.sync_playwright() as driver, hosts.running(hosts.DeadEnd) as dead_end:

        def started(name):
            if name == "chromium":
                flags = ["--disable-gpu", "--disable-background-networking"]
                flags += [f"--proxy-server={dead_end.address}"]
                return driver.chromium.launch(executable_path=need("chromium"), args=flags)
            proxy = {"network.proxy.type": 1}
            for scheme in ("http", "ssl"):
                proxy[f"network.proxy.{scheme}"] = "127.0.0.1"
                proxy[f"network.proxy.{scheme}_port"] = dead_end.server_port
            # This channel drives an unpatched Firefox, by WebDriver BiDi.
            return driver.firefox.launch(
                channel="moz-firefox",
                executable_path=need("firefox-esr"),
                firefox_user_prefs=QUIET_FIREFOX | proxy,
            )

        browsers = {}

        def browser(name):
            if name not in browsers:
                browsers[name] = started(name)
            return browsers[name]

        yield browser
        for one in browsers.values():
            one.close()


@pytest.fixture(scope="package")
def running_hub():
    with hosts.running(hosts.Hub) as server:
        server.open = threading.Event()
        yield server


@pytest.fixture
def hub(running_hub):
    running_hub.files, running_hub.sent = [], 0
    running_hub.seen.clear()
    running_hub.open.set()
    yield running_hub
    running_hub.open.set()


@pytest.fixture(scope="package")
def host_static(tmp_path_factory, running_hub):
    """Starts a plain file server that has the page under a sub-path, at its `page`."""
    root = tmp_path_factory.mktemp("site")

    @contextmanager
    def host():
        if not STATIC.is_dir():
            pytest.skip(f"{STATIC} is missing: run make page")
        index = shutil.copytree(STATIC, root / "tools/kvgauge", dirs_exist_ok=True) / "index.html"
        hub_setting = r'(?<=name="kvgauge-hub" content=")[^"]*'
        text, count = re.subn(hub_setting, running_hub.address, index.read_text())
        assert count == 1
        index.write_text(text)
        with hosts.running(functools.partial(hosts.Recording, directory=root)) as server:
            server.page = f"{server.address}/tools/kvgauge/"
            yield server

    return host


@pytest.fixture(scope="package")
def served(program):
    """The address of `kvgauge serve`."""
    command = [program.path, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            assert "http://127.0.0.1:" in line, line
            yield re.search(r"http\S+", line)[0]
        finally:
            server.terminate()


@pytest.fixture(scope="package")
def usual_address(request, host_static):
    if STATIC.is_dir():
        with host_static() as server:
            yield server.page
    else:
        yield request.getfixturevalue("served")


@pytest.fixture
def visit(request, launch, running_hub):
    """Opens a link as a new visitor. No script may fail, and no request may go elsewhere."""
    contexts, faults = [], []

    def note_if_blocked(message):
        if re.search("Content.Security.Policy", message.text):
            faults.append(message.text)

    def open_link(link="", at=None, browser="chromium", **options):
        address = at or request.getfixturevalue("usual_address")

        def note_if_foreign(sent):
            if not sent.url.removeprefix("blob:").startswith((address, running_hub.address)):
                faults.append(sent.url)

        if browser == "chromium":
            options["permissions"] = ["clipboard-read", "clipboard-write"]
            options["reduced_motion"] = "reduce"  # Without a GPU, a spinner takes a whole core.
        context = launch(browser).new_context(**options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.on("request", note_if_foreign)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_if_blocked)
        page.goto(address + link.removeprefix(address))
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert faults == []
