"""The web page's speed: from input to redraw in Chromium, and 20 clients at once.

python benchmarks/web.py [redraw] [clients]
"""

import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import numpy as np
from playwright.sync_api import sync_playwright
from speed.inputs import stars
from speed.web import serving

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
        job = client.post("/api/batch", files={"file": ("stars.csv", stars(50_000).to_csv())}).headers[
            "Location"
        ]
        presses("temperature, during a batch of 50,000 stars", "teff")
        print(f"(the batch was then {client.get(job).json()['state']})")
        client.delete(job)


def clients(client):
    def one_client(number):
        queries = [STAR | {"teff": 6400 + 20 * number + step / 5} for step in range(50)]
        replies = []
        with httpx2.Client(base_url=client.base_url, timeout=60, trust_env=False, verify=False) as own:
            times = timed(
                lambda: replies.append(own.get("/api/predict", params=queries[len(replies)])), len(queries)
            )
        return times, list(zip(queries, replies, strict=True))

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
    parts = {"redraw": redraw, "clients": clients}
    emulator = lyrae.load_emulator()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}, emulator {emulator.name}")
    with serving() as opened:
        for name in sys.argv[1:] or parts:
            parts[name](opened)
