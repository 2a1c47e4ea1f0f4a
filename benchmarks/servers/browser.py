"""In Chromium: panning a plate of 3,000 colonies against one of 30, and reaching the next plate."""

import os
import shutil
import statistics
import time
from contextlib import ExitStack

import typer
from playwright.sync_api import Page, sync_playwright

from benchmarks.servers.serving import Gateway
from platecount.training.synthetic.scenes import render_plate
from platecount_common.imaging.overlay import to_jpeg

PASSWORD = "for this benchmark only"
PLATES, SIDE = 6, 3000
PAN = """async () => {
  const frame = document.querySelector("[role=application]");
  const send = (target, type, step) => target.dispatchEvent(new MouseEvent(type, {
    bubbles: true, view: window,
    clientX: 500 + 150 * Math.cos(step / 15), clientY: 400 + 150 * Math.sin(step / 15),
  }));
  const times = [];
  send(frame, "mousedown", 0);
  for (let step = 1; step <= 180; step++) {
    times.push(await new Promise(requestAnimationFrame));
    send(window, "mousemove", step);
  }
  send(window, "mouseup", 180);
  return times.slice(1).map((time, index) => time - times[index]);
}"""
NEXT = """async () => {
  const shown = () => document.querySelector("[data-plate]:has(canvas)")?.dataset.plate;
  const [before, started] = [shown(), performance.now()];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  while (!shown() || shown() === before) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - started;
}"""


def pan(page: Page, colonies: int) -> None:
    for view, keys in (("the whole dish", "0"), ("zoomed in", "+++")):
        for key in keys:
            page.keyboard.press(key)
        time.sleep(2)
        frames = sorted(page.evaluate(PAN))
        mean, slow = statistics.mean(frames), frames[len(frames) * 95 // 100]
        print(f"Panning {colonies} colonies, {view}: {mean:.1f} ms a frame, p95 {slow:.1f}")


def main() -> None:
    """Run it on an idle machine. The server logs to standard error."""
    with ExitStack() as stack:
        gateway = Gateway(stack)
        gateway.call(
            "AccessService/CreateUser",
            user={"name": "bench", "full_name": "Bench", "role": "admin"},
            password=PASSWORD,
        )
        crowded, *others = (
            gateway.count(
                to_jpeg(
                    render_plate(18 + seed, (SIDE, SIDE), 30 if seed else 3000, plain=True).photo
                )
            )
            for seed in range(PLATES + 1)
        )
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        page = (
            stack.enter_context(sync_playwright()).chromium.launch(executable_path=path).new_page()
        )
        page.goto(f"{gateway.url}/#/plates/{crowded}")
        page.get_by_label("Name").fill("bench")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        for plate_id, colonies in ((crowded, 3000), (others[0], 30)):
            page.wait_for_selector("canvas")
            page.goto(f"{gateway.url}/#/plates/{plate_id}")
            page.wait_for_selector(f"[data-plate='{plate_id}'] canvas")
            pan(page, colonies)
        waits = []
        for _ in others[1:]:
            time.sleep(2)
            waits.append(page.evaluate(NEXT))
        print(f"From Enter to the next plate on screen: {statistics.median(waits):.0f} ms")


if __name__ == "__main__":
    typer.run(main)
