"""Headless Chromium. A test module gets its fixtures with

    from support.browser import browser, chromium  # noqa: F401
"""

import base64
import json
import os
import shutil
from pathlib import Path

import pytest

DESKTOP = (1280, 900)
PHONE = (375, 740)

ARGUMENTS = [
    "--headless=new",
    "--no-sandbox",  # Chromium has none for root, or in a container.
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--hide-scrollbars",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


class Browser:
    """`driver` is Selenium's, for whatever is not here."""

    def __init__(self):
        webdriver = pytest.importorskip("selenium.webdriver")
        if not (shutil.which("chromium") and shutil.which("chromedriver")):
            pytest.skip("Chromium or its driver is not installed")
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for argument in ARGUMENTS:
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)

    def reset(self):
        """An empty page on a light desktop, with no cookies and empty logs."""
        self.driver.get("about:blank")
        self.devtools("Network.clearBrowserCookies")
        self.emulate()
        self.errors()
        self.requests()

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def emulate(self, size=DESKTOP, dark=False, media="screen"):
        phone = size == PHONE
        self.devtools("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                      deviceScaleFactor=1, mobile=phone)
        self.devtools("Emulation.setTouchEmulationEnabled", enabled=phone)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.devtools("Emulation.setEmulatedMedia", media=media, features=[scheme])
        self.settle()

    def open(self, address):
        """A URL, or the Path of a file."""
        self.driver.get(address.as_uri() if isinstance(address, Path) else address)
        self.settle()

    def settle(self):
        """Waits until the charts have followed a change of size."""
        self.driver.execute_async_script(
            "const next = requestAnimationFrame; next(() => next(() => next(arguments[0])))")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def find_all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map((element) => element.textContent)", selector)

    def wait_for(self, condition, seconds=30):
        """Calls `condition` until it returns something true, and returns that."""
        from selenium.common.exceptions import StaleElementReferenceException
        from selenium.webdriver.support.wait import WebDriverWait

        wait = WebDriverWait(self.driver, seconds, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def middle_of(self, element):
        return self.run("arguments[0].scrollIntoView({block: 'center'});"
                        "const box = arguments[0].getBoundingClientRect();"
                        "return {x: box.x + box.width / 2, y: box.y + box.height / 2}", element)

    def hover(self, element):
        self.devtools("Input.dispatchMouseEvent", type="mouseMoved", **self.middle_of(element))
        self.settle()

    def tap(self, element):
        self.devtools("Input.dispatchTouchEvent", type="touchStart",
                      touchPoints=[self.middle_of(element)])
        self.devtools("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def scrolls_sideways(self):
        return self.run("const page = document.documentElement;"
                        "return page.scrollWidth > page.clientWidth")

    def errors(self):
        """The console's errors and warnings since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("SEVERE", "WARNING")]

    def requests(self):
        """The URLs that pages have asked for since the last call."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]

    def screenshot(self, path):
        """The whole page, as a PNG."""
        size = self.devtools("Page.getLayoutMetrics")["cssContentSize"]
        picture = self.devtools("Page.captureScreenshot", captureBeyondViewport=True,
                                clip={**size, "scale": 1})
        Path(path).write_bytes(base64.b64decode(picture["data"]))

    def keep_screenshots(self, name):
        """Desktop and phone, light and dark, if FAIRSHARED_SCREENSHOTS names a folder for them."""
        folder = os.environ.get("FAIRSHARED_SCREENSHOTS")
        if not folder:
            return
        Path(folder).mkdir(parents=True, exist_ok=True)
        for device, size in (("desktop", DESKTOP), ("phone", PHONE)):
            for scheme in ("light", "dark"):
                self.emulate(size, dark=scheme == "dark")
                self.screenshot(Path(folder) / f"{name}-{device}-{scheme}.png")
        self.emulate()


@pytest.fixture(scope="module")
def chromium():
    started = Browser()
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium):
    chromium.reset()
    return chromium
