"""The chart code by itself, as modules under a strict Content-Security-Policy."""

import threading
from datetime import datetime
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.browser import PHONE, browser, chromium  # noqa: F401
from support.paths import SOURCE

PAGE = b"""<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<meta name="viewport" content="width=device-width"><link rel="stylesheet" href="charts.css">
<main class="card"></main>"""
POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:"
AWKWARD = "</script><img src=x onerror=alert(1)><!--"
RIGHT, END, ENTER, ESCAPE = "\ue014", "\ue010", "\ue007", "\ue00c"
HOUR = 3600


def moment(text):
    return int(datetime.fromisoformat(text).timestamp())


START = moment("2026-04-01T00:00+09:00")


class Files(SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=SOURCE / "lib" / "web")

    def do_GET(self):
        if self.path != "/":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Security-Policy", POLICY)
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser, address):
    browser.open(address)
    yield browser
    assert browser.errors() == []


def call(page, module, function, *arguments):
    return page.run("const [module, name, values] = arguments;"
                    "return import(module).then((exports) => exports[name](...values))",
                    f"/{module}.js", function, arguments)


def draw(page, chart, options):
    page.run("""const [name, options] = arguments;
        const container = document.querySelector("main").appendChild(document.createElement("div"));
        return import("/charts.js").then((charts) => { window.chart = charts[name](container, options) })
        """, chart, options)


def readout(page):
    return page.texts(".chart-readout:not([hidden]) :is(strong, bdi, b)")


def lines(name="Balance", **more):
    points = [[START + hour * HOUR, value]
              for hour, value in [(0, 2e6), (6, 1.5e6), (9, None), (12, 1e6), (24, -2e5)]]
    return {"title": "Lines", "timeZone": "Asia/Tokyo", "unit": "core-hours", "now": START + 14 * HOUR,
            "series": [{"name": name, "points": points, "step": True, "area": True},
                       {"name": "Plan", "points": [[START, 0], [START + 24 * HOUR, 2400000]]}],
            "references": [{"name": "Ceiling", "value": 1800000}], **more}


def bars(name="physics"):
    return {"title": "Bars", "unit": "%",
            "series": [{"name": "Delivered"}, {"name": "Entitled", "color": "muted"}],
            "rows": [{"name": name, "values": [60, 30]}, {"name": "biology", "values": [15, None]}]}


def blocks(name="job 1"):
    rows = [(name, "running", -2, 8, 0, 600), ("job 2", "backfilled", 0, 5, 600, 300),
            ("job 3", "reserved", 8, 16, 0, 1000), ("upgrade", "booking", 18, 30, 0, 1024)]
    return {"title": "Blocks", "timeZone": "Asia/Tokyo", "cores": 1024, "from": START,
            "to": START + 24 * HOUR, "now": START + 3 * HOUR,
            "blocks": [{"label": label, "kind": kind, "start": START + start * HOUR,
                        "end": START + end * HOUR, "low": low, "height": height, "href": f"#{kind}"}
                       for label, kind, start, end, low, height in rows]}


@pytest.mark.parametrize("zone, start, end, most, expected", [
    ("Asia/Kolkata", "2026-04-01T17:10+05:30", "2026-04-02T07:00+05:30", 4,
     ["18:00 1 Apr", "00:00 2 Apr", "06:00"]),
    ("Europe/Berlin", "2026-03-29T00:00+01:00", "2026-03-29T04:00+02:00", 4,
     ["00:00 29 Mar", "01:00", "03:00", "04:00"]),
    ("UTC", "2026-04-01T00:00+00:00", "2026-04-22T00:00+00:00", 4, ["6 Apr 2026", "13 Apr", "20 Apr"]),
    ("Asia/Tokyo", "2026-04-01T00:00+09:00", "2027-03-31T00:00+09:00", 5,
     ["Apr 2026", "Jul", "Oct", "Jan 2027"]),
    ("elapsed", "1970-01-02T00:00+00:00", "1970-12-01T00:00+00:00", 4, ["100d", "200d", "300d"]),
    ("elapsed", "1970-01-01T00:00+00:00", "1970-01-01T00:01+00:00", 2, ["0s", "30s", "1m"]),
    ("Nowhere/Known", "2023-06-01T00:00+00:00", "2029-01-01T00:00+00:00", 4, ["2024", "2026", "2028"]),
])
def test_times_are_round_in_their_zone(page, zone, start, end, most, expected):
    ticks = call(page, "chart_times", "timeTicks", moment(start), moment(end), most, zone)
    assert [f"{tick['label']} {tick['within']}".strip() for tick in ticks] == expected


def test_numbers_are_round_and_short(page):
    assert call(page, "chart_numbers", "numberTicks", -0.1, 0.3, 4, False) == [-0.1, 0, 0.1, 0.2, 0.3]
    assert call(page, "chart_numbers", "numberTicks", 0, 0, 6, True) == [0, 1]
    assert [call(page, "charts", "formatCompact", value) for value in (999.9, -1250000)] == ["1k", "-1.25M"]
    assert [call(page, "charts", "formatDuration", value) for value in (0, 3605, 93784)] == [
        "0s", "1h", "1d2h"]


def test_lines_break_at_gaps_and_are_read_by_keyboard_through_an_update(page):
    draw(page, "lineChart", lines())
    assert len(page.find_all(".chart-series.chart-color-0 .chart-line")) == 2
    assert {"2M", "now", "Asia/Tokyo"} <= set(page.texts("svg text"))
    assert "Balance: between -200,000 core-hours and 2,000,000" in page.texts(".chart > p")[0]
    page.find(".chart-plot").send_keys(RIGHT, RIGHT)
    figures = ["1,500,000 core-hours", "Plan", "600,000 core-hours", "Ceiling", "1,800,000 core-hours"]
    assert readout(page) == ["2026-04-01 06:00", "Balance", *figures]
    assert "Plan 600,000" in page.texts("[aria-live]")[0]
    page.run("chart.update(arguments[0])", lines("Newer"))
    assert readout(page) == ["2026-04-01 06:00", "Newer", *figures]
    page.driver.switch_to.active_element.send_keys(ESCAPE)
    assert readout(page) == []


def test_bars_are_in_proportion_and_are_read_by_pointer(page):
    draw(page, "barChart", bars())
    widths = [float(bar.get_attribute("width")) for bar in page.find_all(".chart-row rect")]
    assert [width / widths[0] for width in widths] == pytest.approx([1, 0.5, 0.25, 0])
    page.hover(page.find_all(".chart-row")[1])
    assert readout(page) == ["biology", "Delivered", "15%", "Entitled", "–"]


def test_a_blocks_link_is_followed_by_mouse_keyboard_and_touch(page):
    draw(page, "blockChart", blocks())
    page.find(".chart-plot .chart-reserved").click()
    assert page.run("return location.hash") == "#reserved"
    page.find(".chart-plot").send_keys(END, ENTER)
    assert page.run("return location.hash") == "#booking"
    page.emulate(PHONE)
    page.tap(page.find(".chart-plot > svg .chart-backfilled"))
    assert readout(page) == ["job 2", "Backfilled", "300 cores", "From", "2026-04-01 00:00",
                             "Until", "2026-04-01 05:00"]
    assert page.run("return location.hash") == "#booking"
    page.tap(page.find(".chart-readout a"))
    page.wait_for(lambda: page.run("return location.hash") == "#backfilled")


def test_names_stay_text_and_charts_follow_the_width(page):
    for chart, options in (("lineChart", lines), ("barChart", bars), ("blockChart", blocks)):
        draw(page, chart, options(AWKWARD))
    page.keep_screenshots("charts")
    page.emulate(PHONE)
    for plot in page.find_all(".chart-plot"):
        plot.send_keys(RIGHT)
        assert AWKWARD in readout(page)
        picture = plot.find_element("css selector", "svg")
        assert page.run("return arguments[0].viewBox.baseVal.width", picture) == plot.size["width"]
    assert page.find_all("img, script") == []
    assert not page.scrolls_sideways()


def test_thousands_of_blocks_are_drawn_and_the_one_under_the_pointer_is_read(page):
    kinds = ["running", "backfilled", "reserved"]
    many = [{"label": f"job {job}", "kind": kinds[job % 7 % 3], "low": job // 50 * 16, "height": 16,
             "start": START + job % 50 * 1700, "end": START + job % 50 * 1700 + 1000 + job % 11 * 70}
            for job in range(3000)]
    draw(page, "blockChart", {**blocks(), "blocks": many})
    page.keep_screenshots("charts-crowded")
    assert page.run("return document.querySelectorAll('.chart-plot .chart-block').length") == 3000
    page.hover(page.find(".chart-plot .chart-block:nth-child(1235)"))
    assert readout(page)[0] == "job 1234"


def test_charts_without_data_say_so(page):
    draw(page, "lineChart", lines(series=[{"name": "Gap", "points": [[START, None]]}]))
    draw(page, "barChart", {**bars(), "rows": []})
    draw(page, "blockChart", {**blocks(), "blocks": [], "empty": "Idle."})
    assert [empty.text for empty in page.find_all(".chart-empty")] == ["Nothing to show."] * 2 + ["Idle."]
    page.run("chart.update(arguments[0])", blocks())
    assert [plot.is_displayed() for plot in page.find_all(".chart-plot")] == [False, False, True]
