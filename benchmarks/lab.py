"""From a movement of the pointer to the new answer on the screen, timed in the page, in headless Chromium."""

import statistics

from benchmarks import browser
from benchmarks.measuring import Row, at_most, duration

DRAGS = 20
TARGET = 0.1
CASES = (  # the example, what is taken out, what is dragged, and by how many pixels each time
    ("chain", "[data-thing=A]", "[data-thing=B]", (0, 1)),
    ("chain", None, "[data-arrow=B]", (1, 0)),
    ("tower", None, "[data-thing=b6]", (-1, 0)),
)
STOPWATCH = """
window.laps = {};
addEventListener("pointermove", (event) => (window.laps = { start: event.timeStamp }), true);
for (const id of ["answer", "scores", "sentence"]) {
  const painted = (own) => requestAnimationFrame(() => setTimeout(() => (own[id] ??= performance.now() - own.start)));
  new MutationObserver(() => painted(window.laps)).observe(document.getElementById(id), { childList: true });
}
"""
AWAIT = """
const [id, done] = arguments;
const timer = setInterval(() => laps[id] && done(laps, clearInterval(timer)), 20);
"""


def laps(page, handle, step, last):
    """The seconds from each move until each part of the answer is painted. The first move only warms up."""
    page.chain().click_and_hold(page.find(handle)).perform()
    found = []
    for scale in [4] + [1] * DRAGS:
        page.chain().move_by_offset(scale * step[0], scale * step[1]).perform()
        found.append(page.driver.execute_async_script(AWAIT, last))
    page.chain().release().perform()
    return {
        part: [own[part] / 1000 for own in found[1:]]
        for part in ("answer", "scores", "sentence")[: 1 if last == "answer" else 3]
    }


def run():
    if browser.MISSING:
        yield Row("from a drag to the new answer", f"not measured: {browser.MISSING}")
        return
    with browser.serving() as server, browser.chromium() as driver:
        page = browser.Page(driver, server.url)
        page.settle()
        driver.execute_script(STOPWATCH)
        for name, removed, handle, step in CASES:
            page.open(name)
            if removed:
                page.click(removed)
            times = laps(page, handle, step, "sentence" if removed else "answer")
            what = f"`{name}`, 1,000 samples: from a drag to the {'counterfactual' if removed else 'prediction'}"
            yield at_most(f"{what} and its cloud, median", statistics.median(times["answer"]), TARGET)
            yield Row(f"the same, the slowest of {DRAGS}", duration(max(times["answer"])))
            if removed:
                yield Row("to the causes, median", duration(statistics.median(times["scores"])))
                yield Row("to the sentence, median", duration(statistics.median(times["sentence"])))
