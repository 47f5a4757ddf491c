#!/usr/bin/python3
"""Makes docs/status-page.png. FAIRSHARED_BUILD names the build."""

import base64
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from page.driving import Page  # noqa: E402
from page.sites import build_ordinary  # noqa: E402
from support.alone import networked_site  # noqa: E402
from support.browser import Browser  # noqa: E402
from support.paths import SOURCE  # noqa: E402

SIZE = (1100, 675)


def main():
    browser = Browser()
    try:
        with networked_site("http://127.0.0.1:0") as (site, callers):
            build_ordinary(site)
            browser.devtools("Emulation.setScrollbarsHidden", hidden=True)
            browser.emulate(SIZE)
            Page(browser, site).sign_in(callers.named("u101"))
            browser.settle()
            picture = base64.b64decode(browser.devtools("Page.captureScreenshot")["data"])
            (SOURCE / "docs" / "status-page.png").write_bytes(picture)
    finally:
        browser.driver.quit()


if __name__ == "__main__":
    main()
