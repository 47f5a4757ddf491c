#!/usr/bin/python3
"""Times the status page's views in Chromium, on a small site and on one with 100,000 pending jobs.

Usage: tests/benchmark/status_page.py     FAIRSHARED_BUILD names the build.
"""

import os
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from page.driving import Page  # noqa: E402
from page.sites import build_crowded, build_ordinary  # noqa: E402
from support.alone import networked_site  # noqa: E402
from support.browser import Browser  # noqa: E402
from support.network import grant  # noqa: E402
from support.rpc_site import event  # noqa: E402

ROUNDS = 7
SITES = {
    "small": build_ordinary,
    "large": lambda site: build_crowded(site, projects=1000, users=10_000, pending=100_000),
}
# The page measures each of its refreshes.
AWAIT_REFRESH = """
    const done = arguments[0];
    new PerformanceObserver((list, observer) => {
        observer.disconnect();
        const [{startTime}] = list.getEntries();
        const bytes = performance.getEntriesByType("resource").reduce((sum, it) => sum + it.transferSize, 0);
        requestAnimationFrame(() => setTimeout(done, 0, [performance.now(), performance.now() - startTime, bytes]));
    }).observe({type: "measure", buffered: BUFFERED});
"""
REFRESH = """
    performance.clearResourceTimings();
    document.dispatchEvent(new Event("visibilitychange"));
"""


def daemon_seconds(site):
    """Of CPU time, its children's included."""
    fields = Path(f"/proc/{site.daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def browser_seconds(browser):
    """Of CPU time, on the page's thread."""
    metrics = browser.devtools("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def time_load(page, address):
    """Milliseconds until the whole view is drawn, with nothing cached."""
    page.browser.driver.get("about:blank")
    page.browser.devtools("Network.clearBrowserCache")
    page.browser.driver.get(f"{page.root}#{address}")
    return page.browser.driver.execute_async_script(AWAIT_REFRESH.replace("BUFFERED", "true"))[0]


def time_refresh(page):
    """Its milliseconds, those of CPU time in the browser and in the daemon, and its kilobytes."""
    browser, site = page.browser, page.site
    before = browser_seconds(browser), daemon_seconds(site)
    script = AWAIT_REFRESH.replace("BUFFERED", "false") + REFRESH
    _, milliseconds, size = browser.driver.execute_async_script(script)
    after = browser_seconds(browser), daemon_seconds(site)
    assert page.text("#trouble") == "" and not browser.find_all(".nothing"), page.text()
    return milliseconds, *((end - start) * 1000 for start, end in zip(before, after)), size / 1000


def time_view(page, address, other):
    """The job `other` is changed before each refresh."""
    load = statistics.median(time_load(page, address) for _ in range(ROUNDS))
    page.browser.devtools("Performance.enable")
    refreshes = []
    for _ in range(ROUNDS):
        page.site.report(event("change", other.id, {"priority": len(refreshes)}))
        refreshes.append(time_refresh(page))
    return load, *map(statistics.median, zip(*refreshes))


def measure(browser, name, build):
    with networked_site("http://127.0.0.1:0") as (site, callers):
        build(site)
        *_, other, job = site.queue()
        grant(site, "reader", job.user)
        page = Page(browser, site).sign_in(callers.named(job.user))
        site.advance(1)
        began = time.monotonic()
        site.ListQueue(with_forecast=True, limit=1)
        print(f"{name:7}{'forecast':10}{(time.monotonic() - began) * 1000:10.0f}")
        views = {view: view for view in ("machine", "queue", "shares", "balances", "me")}
        views |= {"search": f"queue?search={job.id}", "last job": f"job?id={job.id}"}
        for view, address in views.items():
            figures = "".join(f"{figure:10.0f}" for figure in time_view(page, address, other))
            print(f"{name:7}{view:10}{figures}", flush=True)
        browser.reset()


def main():
    print(f"{'milliseconds':17}{'load':>10}{'refresh':>10}{'page CPU':>10}{'daemon':>10}{'kB':>10}")
    browser = Browser()
    try:
        browser.reset()
        for name, build in SITES.items():
            measure(browser, name, build)
    finally:
        browser.driver.quit()


if __name__ == "__main__":
    main()
