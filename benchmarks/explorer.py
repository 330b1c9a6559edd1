"""The explorer's size, and how fast it opens and moves in headless Chromium with no GPU."""

import shutil
import time
from pathlib import Path

import common
import numpy as np
from playwright.sync_api import Page, sync_playwright

FRAMES = 120

# One move of the pointer for each frame, in a loop around the middle of the map.
DRAG = """async (frames) => {
  const map = document.getElementById("map");
  const times = [];
  for (let i = 0; i <= frames; i++) {
    const angle = (4 * Math.PI * i) / frames;
    map.dispatchEvent(new PointerEvent("pointermove", {
      pointerId: 1,
      clientX: map.clientWidth / 2 + 200 * Math.sin(angle),
      clientY: map.clientHeight / 2 + 120 * Math.sin(2 * angle),
    }));
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }
  return times;
}"""
FRAME = "new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))"


def drag(page: Page) -> dict[str, float]:
    page.hover("#map")
    page.mouse.down()
    before = page.locator("#map").screenshot()
    gaps = np.diff(page.evaluate(DRAG, FRAMES))
    if page.locator("#map").screenshot() == before:
        raise RuntimeError("The drag moved nothing.")
    page.mouse.up()
    return {"frames_a_second": 1000 / gaps.mean(), "slowest_frame_ms": gaps.max()}


def browse(path: Path, query: str) -> None:
    """Opens a page, and drags it both as it opens and around the first match for `query`."""
    flags = [f"--disable-{x}" for x in ("gpu", "quic", "background-networking", "component-update")]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
        start = time.perf_counter()
        page.goto(path.absolute().as_uri())
        page.locator("#note:not(:empty)").wait_for()
        page.evaluate(FRAME)
        opening = time.perf_counter() - start
        common.report(path.name, megabytes=path.stat().st_size / 1e6, seconds_to_open=opening)
        common.report("drag from the start", **drag(page))
        common.report("first search", seconds=common.timed(page.fill, "#search", query)[1])
        page.keyboard.press("Enter")
        common.report(f"drag around {query}", **drag(page))


def wordnet(folders: common.Folders) -> None:
    run, path = folders.work / "wordnet", folders.work / "wordnet.html"
    if not run.exists():
        common.train("hierarchy", folders.wordnet, run)
    common.report("plot", **common.command("plot", run, "-o", path))
    browse(path, "person")


if __name__ == "__main__":
    common.main(__doc__, wordnet)
