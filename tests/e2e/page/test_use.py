"""Signing in, moving about, and staying up to date."""

import contextlib
import http.client
import http.server
import re
import threading
import time

import pytest

from page.sites import HOUR
from support.browser import PHONE
from support.network import add_token, port_of
from support.rpc_site import event, started, submit

Keys = pytest.importorskip("selenium.webdriver").Keys

QUEUE = "The queue of batch"
COUNT_REFRESHES = """
    const send = fetch;
    window.refreshes = [];
    window.fetch = (path, options) => {
        if (path.endsWith("GetStatus")) {
            refreshes.push(document.hidden ? "hidden" : document.querySelector("#pause").textContent);
        }
        return send(path, options);
    };
    document.addEventListener("visibilitychange", () => { window.wasHidden ||= document.hidden; });
"""
HOLD_FORECASTS = """
    const send = fetch;
    window.fetch = async (path, options) => {
        if (path.endsWith("GetExplanation") || options.body.includes("with_forecast")) {
            await new Promise((resolve) => { window.release = resolve; });
        }
        return send(path, options);
    };
"""


@pytest.fixture
def busy(site):
    """One job holds the machine, and j0 to j44 wait."""
    site.report(*started("first", cores=8, limit=HOUR))
    site.report(*(submit(f"j{n}", cores=8, limit=HOUR) for n in range(45)))
    return site


@pytest.fixture
def proxy(site):
    """The address of a web server that has the page beneath /status/, and names every user ada."""
    site.daemon.config.write_text("[page]\nproxy = web")
    site.reload()
    proof = {"Authorization": f"Bearer {add_token(site, 'web')}", "Fairshare-User": "ada"}
    port = port_of(site.daemon, "http")

    class Forwarder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.removeprefix("/status")
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as daemon:
                try:
                    daemon.request(self.command, path, body, dict(self.headers) | proof)
                    answer = daemon.getresponse()
                    content = answer.read()
                except (OSError, http.client.HTTPException):
                    return self.send_error(502)
            self.send_response(answer.status)
            self.send_header("Content-Type", answer.headers["Content-Type"])
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}/status/"
        server.shutdown()


def test_a_link_from_fsctl_signs_in_once_and_leaves_the_address_bar(site, visit, browser):
    page = visit(site, expecting=["401"])
    browser.open(page.root)
    page.wait_for_heading("Sign in")
    assert "fsctl page" in page.text() and not browser.find("nav").is_displayed()
    browser.keep_screenshots("sign-in")

    link = re.search(r"http://\S+", site.daemon.fsctl("page").stdout)[0]
    browser.open(link)
    page.wait_for_heading("Machine")
    assert page.address() == "#machine"
    assert page.text("#caller") == site.GetCaller().name
    history = browser.devtools("Page.getNavigationHistory")["entries"]
    assert not any("code" in entry["url"] for entry in history)
    browser.driver.refresh()
    page.wait_for_heading("Machine")

    browser.find("#sign-out").click()
    page.wait_for_text("You have signed out.")
    browser.open(link)
    page.wait_for_text("link", ".warning")
    assert page.text("h1") == "Sign in"


def test_the_cookie_alone_is_no_session(site, visit, browser):
    page = visit(site, "ada", expecting=["401"])
    browser.run("localStorage.clear()")
    browser.driver.refresh()
    page.wait_for_heading("Sign in")


def test_nothing_stays_on_the_screen_when_the_session_ends(busy, visit):
    page = visit(busy, "ada", expecting=["401"])
    page.go("queue")
    busy.advance(13 * HOUR)
    page.hurry()
    page.wait_for_text("Your session has ended.")
    assert "physics" not in page.text()


def test_behind_a_proxy_it_needs_no_link(busy, proxy, visit, browser):
    page = visit(busy, root=proxy)
    browser.open(f"{proxy}#job?id=j3")
    page.wait_for_heading("Job j3")
    assert page.text("#caller") == "ada" and not browser.find("#sign-out").is_displayed()


def test_back_returns_to_the_search_and_the_place_in_it(busy, visit, browser):
    page = visit(busy, "ada")
    page.follow("Queue")
    browser.find("input").send_keys("J")
    page.wait_for_text("45 jobs found")
    browser.run("scrollTo(0, 700)")
    page.follow("j30")
    assert (page.text("h1"), browser.run("return scrollY")) == ("Job j30", 0)
    page.back()
    assert (page.address(), browser.run("return scrollY")) == ("#queue?search=J", 700)
    browser.driver.refresh()
    page.wait_for_text("45 jobs found")
    assert browser.find("input").get_property("value") == "J"
    page.back()
    assert page.text("h1") == "Machine"


def test_the_queue_and_a_job_are_shown_while_a_forecast_is_slow(busy, visit, browser):
    page = visit(busy, "ada")
    browser.run(HOLD_FORECASTS)
    for address, shown, later in (("queue", "j44", "Forecast"), ("job?id=j3", "Details", "Why it waits")):
        browser.run("location.hash = arguments[0]", address)
        page.wait_for_text(shown)
        assert "The forecast is being made" in page.text() and later not in page.text()
        browser.run("release()")
        page.wait_for_text(later)


def test_it_updates_by_itself(busy, visit, browser):
    page = visit(busy, "ada")
    busy.report(event("cancel", "j0"))
    browser.wait_for(lambda: page.facts()["Pending"] == "44", 90)


def test_an_update_keeps_the_focus_the_scroll_and_what_is_being_typed(busy, visit, browser):
    page = visit(busy, "ada")
    page.go("queue")
    page.hurry()
    browser.find("input").send_keys("j4", Keys.LEFT)
    busy.report(event("cancel", "j41"))
    page.wait_for_column(QUEUE, "Job", ["j4", "j40", "j42", "j43", "j44"])
    page.press("1")
    page.wait_for_column(QUEUE, "Job", ["j14"])

    page.go("queue")
    browser.run("document.querySelector('[data-key=j30] a').focus(); scrollTo(0, 500)")
    busy.report(event("change", "j30", {"priority": 200}))
    browser.wait_for(lambda: page.column(QUEUE, "Job")[0] == "j30")
    assert page.focused() == "j30" and browser.run("return scrollY") == 500


def test_an_update_keeps_a_charts_readout(busy, visit, browser):
    page = visit(busy, "ada")
    browser.find(".chart-plot").send_keys(Keys.RIGHT)
    page.hurry()
    busy.report(event("change", "first", {"time_limit": 2 * HOUR}))
    page.wait_for_text("Until2026-07-01 02:00", ".chart-readout:not([hidden])")


def test_it_rests_while_hidden_or_paused(site, visit, browser):
    page = visit(site, "ada")
    browser.run(COUNT_REFRESHES)
    page.hurry()
    own = browser.driver.current_window_handle
    browser.driver.switch_to.new_window("tab")
    time.sleep(1)
    browser.driver.close()
    browser.driver.switch_to.window(own)
    site.report(submit(1))
    browser.wait_for(lambda: page.facts()["Pending"] == "1")

    browser.find("#pause").click()
    time.sleep(1)
    site.report(submit(2))
    browser.find("#pause").click()
    browser.wait_for(lambda: page.facts()["Pending"] == "2")
    assert browser.run("return [wasHidden, [...new Set(refreshes)]]") == [True, ["Pause"]]


def test_it_says_when_the_daemon_is_away_and_goes_on_when_it_is_back(busy, proxy, visit, browser):
    page = visit(busy, root=proxy, expecting=["502", "503"])
    browser.open(f"{proxy}#queue")
    page.wait_for_heading("Queue")
    page.hurry()
    busy.daemon.stop()
    page.wait_for_text("The daemon does not answer. What you see may be out of date.", "#trouble")
    assert len(page.table(QUEUE)) == 45
    browser.keep_screenshots("away")
    address = f"http://127.0.0.1:{port_of(busy.daemon, 'http')}"
    busy.daemon.start("--config", busy.daemon.config, f"--set=network.listen={address}")
    busy.daemon.fsctl("job cancel j0")
    browser.wait_for(lambda: len(page.table(QUEUE)) == 44 and page.text("#trouble") == "")


def test_signing_out_is_not_claimed_while_the_daemon_is_away(site, visit, browser):
    page = visit(site, "ada", expecting=["net::ERR_"])
    site.daemon.stop()
    browser.find("#sign-out").click()
    page.wait_for_text("The daemon does not answer.", "#trouble")
    assert page.text("h1") == "Machine"


def tab_to(page, text):
    for _ in range(30):
        page.press(Keys.TAB)
        if page.focused().startswith(text):
            return
    raise AssertionError(f"Tab does not reach {text}")


def test_the_keyboard_reaches_a_job_by_the_chart_and_by_the_queue(busy, visit, browser):
    page = visit(busy, "ada")
    tab_to(page, "The cores of batch against time")
    page.press(Keys.RIGHT, Keys.ENTER)
    page.wait_for_heading("Job first")
    assert page.focused() == "Job first"

    page.go("queue")
    tab_to(page, "Search")
    page.press("j44")
    page.wait_for_column(QUEUE, "Job", ["j44"])
    tab_to(page, "j44")
    assert browser.run("return getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.press(Keys.ENTER)
    page.wait_for_heading("Job j44")

    page.go("shares")
    tab_to(page, "What is beneath physics")
    page.press(Keys.ENTER)
    page.wait_for_column("The share tree", "Project/user", ["biology", "physics", "ada"])
    assert browser.driver.switch_to.active_element.get_attribute("aria-expanded") == "true"


def test_a_finger_opens_a_job_from_the_chart(busy, visit, browser):
    page = visit(busy, "ada")
    browser.emulate(PHONE)
    browser.tap(browser.find(".chart-plot .chart-running"))
    browser.tap(browser.find(".chart-readout a"))
    page.wait_for_heading("Job first")


UNREADABLE = """
    const canvas = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
    const paint = (color) => { canvas.fillStyle = color; canvas.fillRect(0, 0, 1, 1); };
    const luminance = () => [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3)
        .map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0);
    const paintBehind = (element) => {
        element.parentElement ? paintBehind(element.parentElement) : paint("white");
        paint(getComputedStyle(element).backgroundColor);
    };
    const hasText = (element) => [...element.childNodes].some((node) => node.nodeValue?.trim());
    return [...document.querySelectorAll("body :not(svg *, noscript)")].filter(hasText).filter((element) => {
        paintBehind(element);
        const behind = luminance() + 0.05;
        paint(getComputedStyle(element).color);
        const ratio = (luminance() + 0.05) / behind;
        return ratio < 4.5 && 1 / ratio < 4.5;
    }).map((element) => element.textContent);
"""


def test_every_view_has_contrast_in_light_and_dark_and_names_for_a_screen_reader(busy, visit, browser):
    busy.AddEntry(kind="ENTRY_KIND_AWARD", project="physics", amount=1000 * HOUR)
    page = visit(busy, "ada")
    for view in ("machine", "queue", "job", "shares", "balances", "me"):
        page.go(view, id="j3")
        backgrounds = []
        for dark in (False, True):
            browser.emulate(dark=dark)
            assert browser.run(UNREADABLE) == [], view
            backgrounds.append(browser.run("return getComputedStyle(document.body).backgroundColor"))
        light, dark = (int(re.search(r"\d+", color)[0]) for color in backgrounds)
        assert light > 200 and dark < 50

        nodes = [it for it in browser.devtools("Accessibility.getFullAXTree")["nodes"] if not it["ignored"]]
        names = [(it["role"]["value"], it.get("name", {}).get("value")) for it in nodes]
        assert {"banner", "navigation", "main", "heading"} <= {role for role, _ in names}
        named = {"link", "button", "searchbox", "table", "image", "heading", "columnheader"}
        assert [role for role, name in names if role in named and not name] == [], view
