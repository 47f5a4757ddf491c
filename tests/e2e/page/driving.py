"""The status page in a browser, as a user meets it."""

from urllib.parse import urlencode

from support.browser import PHONE
from support.network import port_of

TABLE = """
    const table = [...document.querySelectorAll("table")]
        .find((one) => one.getAttribute("aria-label") === arguments[0]);
    return table ? [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent)) : [[]];
"""
FACTS = """
    return [...document.querySelectorAll(arguments[0] + " dt")]
        .map((label) => [label.textContent, label.nextSibling.textContent]);
"""
TOO_WIDE = """return [...document.querySelectorAll(".scrolls, header, .bar")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent)"""
# The page's rests between refreshes are cut short, but not its patience with a request.
HURRY = """
    const wait = setTimeout;
    window.setTimeout = (action, delay) => wait(action, delay >= 5000 && delay !== 30000 ? 50 : delay);
    document.dispatchEvent(new Event("visibilitychange"));
"""


class Page:
    def __init__(self, browser, site):
        self.browser = browser
        self.site = site
        self.root = f"http://127.0.0.1:{port_of(site.daemon, 'http')}/"

    def sign_in(self, client):
        self.browser.open("about:blank")
        self.browser.open(client.GetPageLink().link)
        self.wait_for_heading("Machine")
        return self

    def wait_for_heading(self, text):
        self.browser.wait_for(lambda: self.browser.texts("h1") == [text])

    def wait_for_text(self, text, selector="main"):
        self.browser.wait_for(lambda: text in self.text(selector))

    def wait_until_shown(self):
        self.browser.settle()
        self.browser.wait_for(lambda: self.browser.find_all("main[aria-busy=false]"), 90)
        self.browser.wait_for(lambda: "The forecast is being made" not in self.text(), 90)

    def go(self, view, **choices):
        self.browser.run("location.hash = arguments[0]", f"{view}?{urlencode(choices, True)}")
        self.wait_until_shown()

    def follow(self, text):
        self.browser.driver.find_element("link text", text).click()
        self.wait_until_shown()

    def back(self):
        self.browser.driver.back()
        self.wait_until_shown()

    def press(self, *keys):
        self.browser.driver.switch_to.active_element.send_keys(*keys)

    def hurry(self):
        self.browser.run(HURRY)

    def address(self):
        return self.browser.driver.current_url.removeprefix(self.root)

    def text(self, selector="main"):
        return " ".join(self.browser.texts(selector))

    def focused(self):
        return self.browser.run("const it = document.activeElement;"
                                "return it.getAttribute('aria-label') || it.textContent")

    def table(self, label):
        """The rows, each a dict by the columns' headings."""
        headings, *rows = self.browser.run(TABLE, label)
        return [dict(zip(headings, row)) for row in rows]

    def column(self, label, heading):
        return [row[heading] for row in self.table(label)]

    def wait_for_column(self, label, heading, cells):
        self.browser.wait_for(lambda: self.column(label, heading) == cells)

    def facts(self, selector="main"):
        return dict(self.browser.run(FACTS, selector))


def look_at_every_view(page, name, **choices):
    """On a phone, nothing may be wider than the screen. Yields each view's name."""
    for view in ("machine", "queue", "job", "shares", "balances", "me"):
        page.go(view, **choices.get(view, {}))
        page.browser.keep_screenshots(f"{name}-{view}")
        page.browser.emulate(PHONE)
        assert not page.browser.scrolls_sideways(), view
        assert page.browser.run(TOO_WIDE) == [], view
        page.browser.emulate()
        yield view
