"""The web page's speed: from input to redraw in Chromium, each HTTP route, and 20 clients at once.

python benchmarks/web.py [redraw] [routes] [clients]
"""

import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import lyrae

STAR = {"mass": 0.65, "logl": 1.7, "teff": 6600, "feh": -1.5}
PINS = "".join(f"&pin=teff:{teff}" for teff in (6300, 6400, 6800, 7100))

# From the key's own timestamp to the end of the frame in which both curves have been painted with new data.
WATCH = """() => {
    const views = ["light-plot", "velocity-plot"].map(
        (id) => [...Bokeh.index].find((view) => view.el.parentNode.id === id));
    const dataOf = (view) => view.model.renderers[0].data_source.data;
    addEventListener("keydown", ({ timeStamp }) => {
        const painted = views.map((view) => new Promise((resolve) => {
            const before = dataOf(view);
            const check = () => dataOf(view) !== before && (view.repainted.disconnect(check), resolve());
            view.repainted.connect(check);
        }));
        window.latency = Promise.all(painted).then(() => new Promise((resolve) => {
            const channel = new MessageChannel();
            channel.port1.onmessage = () => resolve(performance.now() - timeStamp);
            channel.port2.postMessage(0);
        }));
    }, true);
}"""


@contextmanager
def serving():
    command = [sys.executable, "-m", "lyrae", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            with httpx2.Client(base_url=address, timeout=600, trust_env=False) as client:
                client.get("/api/model")
                yield client
        finally:
            process.terminate()


def report(label, milliseconds):
    median, high = np.percentile(milliseconds, (50, 95))
    print(f"{label:58} median {median:8.1f} ms, 95% {high:8.1f} ms, n = {len(milliseconds)}", flush=True)


def timed(call, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return times


def star_table(rows):
    draw = np.random.default_rng(0).uniform
    spans = {"mass": (0.55, 0.8), "logl": (1.55, 1.8), "teff": (6100, 7300), "feh": (-2.4, -0.5)}
    table = pd.DataFrame({name: draw(*span, rows) for name, span in spans.items()})
    return {"file": ("stars.csv", table.round(3).to_csv(index=False))}


def finish(client, path, **request):
    """Run a job, fetch its files and delete it."""
    job = client.post(path, params={"wait": 600}, **request).raise_for_status().json()
    for address in job["files"].values():
        client.get(address).raise_for_status()
    client.delete(f"/api/jobs/{job['id']}")


def redraw(client):
    def presses(label, slider, query=""):
        page = browser.new_page(viewport={"width": 1360, "height": 860})
        page.goto(f"{client.base_url}?{query}")
        page.wait_for_selector("#strip-legend span")
        page.wait_for_timeout(1000)
        page.evaluate(WATCH)
        page.focus(f"#{slider}-slider")
        times = []
        for number in range(70):
            page.keyboard.press("ArrowRight" if number // 10 % 2 else "ArrowLeft")
            times.append(page.evaluate("window.latency"))
            # Uneven pauses, so that the keys do not fall into step with the frames.
            time.sleep(0.05 + 0.017 * np.random.default_rng(number).random())
        report(f"redraw: {label}", times[10:])
        page.close()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM", shutil.which("chromium"))
        )
        presses("temperature", "teff")
        presses("mass, which also maps the strip again", "mass")
        presses("temperature, 2 pins", "teff", "pin=teff:6300&pin=teff:7100")
        presses("temperature, 6 bands and 4 pins", "teff", f"bands=B,V,R,I,J,Ks{PINS}")
        job = client.post("/api/batch", files=star_table(50_000)).headers["Location"]
        presses("temperature, during a batch of 50,000 stars", "teff")
        print(f"(the batch was then {client.get(job).json()['state']})")
        client.delete(job)


def routes(client):
    def get(path, **query):
        return lambda: client.get(path, params=query).raise_for_status()

    def batch(rows, **form):
        files = star_table(rows)
        return lambda: finish(client, "/api/batch", files=files, data=form)

    def fit(points):
        rng = np.random.default_rng(0)
        times = 2_458_000 + np.sort(rng.uniform(0, 1500, points // 2))
        curve = lyrae.predict(**STAR, times=times)
        table = pd.concat(
            pd.DataFrame(
                {"hjd": times, "mag": mag + rng.normal(15, 0.02, len(mag)), "magerr": 0.02, "band": band}
            )
            for band, mag in curve.mag.items()
        )
        files = {"file": ("star.csv", table.round(5).to_csv(index=False))}
        return lambda: finish(client, "/api/fit", files=files)

    def refuse(rows):
        files = star_table(rows)
        return lambda: client.post("/api/batch?wait=600", files=files).json()["detail"].index("limit")

    every_band = ",".join(lyrae.load_emulator().bands)
    envelope = {"mass": 0.65, "feh": -1.5}
    cases = {
        "predict: 2 bands": (get("/api/predict", **STAR), 100),
        "predict: every band, 2000 phases": (get("/api/predict", **STAR, bands=every_band, phases=2000), 10),
        "strip: 50 x 50": (get("/api/strip", **envelope, cells=50), 20),
        "strip: 300 x 300": (get("/api/strip", **envelope, cells=300), 3),
        "simulate": (lambda: finish(client, "/api/simulate", json=STAR), 3),
        "batch: 10 stars with curves": (batch(10), 5),
        "batch: 10,000 stars with curves, CSV": (batch(10_000), 1),
        "batch: 50,000 stars with curves, Parquet": (batch(50_000, format="parquet"), 1),
        "batch: 100,000 stars, no curves": (batch(100_000, phases=0), 1),
        "batch: refusing 1,000,000 stars": (refuse(1_000_000), 1),
        "fit: 400 points": (fit(400), 3),
        "fit: 200,000 points": (fit(200_000), 1),
    }
    for label, (call, repeats) in cases.items():
        if repeats > 1:
            call()
        report(label, timed(call, repeats))


def clients(client):
    def one_client(number):
        stars = [STAR | {"teff": 6400 + 20 * number + step / 5} for step in range(50)]
        replies = []
        with httpx2.Client(base_url=client.base_url, timeout=60, trust_env=False, verify=False) as own:
            times = timed(
                lambda: replies.append(own.get("/api/predict", params=stars[len(replies)])), len(stars)
            )
        return times, list(zip(stars, replies, strict=True))

    start = time.perf_counter()
    with ThreadPoolExecutor(20) as pool:
        times, answers = zip(*pool.map(one_client, range(20)), strict=True)
    elapsed = time.perf_counter() - start
    right = [
        np.allclose(reply.json()["bands"]["V"]["mag"], lyrae.predict(**star).mag["V"], rtol=0, atol=6e-6)
        for each in answers
        for star, reply in each
    ]
    report("predict: 20 clients without pause", np.ravel(times))
    print(f"{sum(right)} of {len(right)} replies equal the library's; {len(right) / elapsed:.0f} a second")


if __name__ == "__main__":
    parts = {"redraw": redraw, "routes": routes, "clients": clients}
    emulator = lyrae.load_emulator()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}, emulator {emulator.name}")
    with serving() as opened:
        for name in sys.argv[1:] or parts:
            parts[name](opened)
