"""The review page in Chromium, with a dataset's own morphs and with those repeated to 5,000.

Usage: python -m benchmarks.review [DATASET]. Without one, the demo is built.
"""

import json
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import morphset
from benchmarks.common import show
from morphset.pipelines.review import writing

_DECODED = "() => document.querySelectorAll('#stage img')[1].decode()"


def enlarged(page: Path, count: int) -> Path:
    """Each further morph has an image of its own, as in a real page."""
    text = page.read_text("utf-8")
    stored = re.search(r'id="data">(.*?)</script>', text)[1]
    data = json.loads(stored)
    images = re.findall(r'id="image-\d+">(.*?)</script>', text)
    own = list(data["morphs"])
    further = []
    for number in range(len(images), len(images) + count - len(own)):
        morph = own[number % len(own)]
        data["morphs"].append(morph | {"item": f"morph-{number}", "image": morph["image"] | {"number": number}})
        further.append(f'<script type="text/plain" id="image-{number}">{images[morph["image"]["number"]]}</script>\n')
    with page.with_name("large.html").open("w", encoding="utf-8") as file:
        file.writelines([text.replace(stored, json.dumps(data).replace("<", "\\u003c")), *further])
    return page.with_name("large.html")


def timed(browser: Browser, page: Path) -> list[str]:
    tab = browser.new_context().new_page()
    start = time.monotonic()
    tab.goto(page.as_uri(), wait_until="commit")
    tab.wait_for_selector("#stage img[src] >> nth=2", state="attached")
    first = time.monotonic() - start
    tab.wait_for_load_state(timeout=300_000)
    whole = time.monotonic() - start
    total = tab.inner_text("#total")
    start = time.monotonic()
    for _ in range(40):
        tab.keyboard.press("a")
        tab.evaluate(_DECODED)
    step = (time.monotonic() - start) / 40
    return [total, f"{page.stat().st_size / 1e6:.0f} MB", f"{first:.1f} s", f"{whole:.1f} s", f"{step * 1000:.0f} ms"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        dataset = sys.argv[1] if sys.argv[1:] else morphset.demo(Path(scratch) / "demo").root
        writing.MANY_IMAGES = 0  # its images are then those of a large page
        page = morphset.review(dataset, Path(scratch) / "review.html").file
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        rows = [timed(browser, file) for file in (page, enlarged(page, 5000))]
        page.unlink()
        morphset.handouts(dataset, destroyed=page)
    show("The review page", ["Morphs", "File", "First morph", "All loaded", "A decision and the next morph"], rows)
