import os
import re
import shutil
import signal
import subprocess
import sys

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

# The first run after installing compiles the solver and the period search.
PATIENCE = 300


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a real `lyrae serve`, which must end quietly and leave no files."""
    scratch = tmp_path_factory.mktemp("server")
    command = [sys.executable, "-m", "lyrae", "serve", "--port", "0"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0]
        finally:
            process.send_signal(signal.SIGTERM)
            complaints = process.communicate(timeout=20)[1]
    assert "Traceback" not in complaints and "leaked" not in complaints, complaints
    assert not list(scratch.glob("lyrae-*"))


@pytest.fixture(scope="session")
def client(server):
    with httpx2.Client(base_url=server, timeout=PATIENCE + 10, trust_env=False) as opened:
        yield opened


@pytest.fixture(scope="session")
def submit(client):
    """Start a job and wait for its end."""
    return lambda path, **request: client.post(path, params={"wait": PATIENCE}, **request)


# By module, because Playwright's event loop would get in the way of other tests' own.
@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        refuse = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        refuse("Chromium is not installed: put it on PATH, or name it in CHROMIUM")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, server):
    """Open the page. A script error, a blocked resource or a request to another host fails the test."""
    faults, pages = [], []

    def opened(address="", **options):
        page = browser.new_page(**{"viewport": {"width": 1360, "height": 860}} | options)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(server) or faults.append(request.url))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.goto(server + address.removeprefix(server))
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="session")
def drawn():
    """The columns and axis ranges that a plot is showing, read from BokehJS."""
    script = """(name) => {
        for (const document of Bokeh.documents) {
            const layer = document.get_model_by_name(name);
            if (!layer) continue;
            const { x_range: x, y_range: y } = document.roots()[0];
            const columns = Object.entries(layer.data_source.data).filter(([key]) => key !== "image");
            return { ...Object.fromEntries(columns), x_range: [x.start, x.end], y_range: [y.start, y.end] };
        }
    }"""
    return lambda page, name: page.wait_for_function(script, arg=name).json_value()
