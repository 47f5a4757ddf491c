"""Reads an HTML report as Chromium shows it."""

import re

import pytest

from support.browser import PHONE

READ = """
const all = (root, selector) => [...root.querySelectorAll(selector)];
const texts = (root, selector) => all(root, selector).map((element) => element.textContent);
const bar = (row) => ({
    name: row.querySelector(".chart-name").textContent,
    labels: texts(row, "text:not(.chart-name)"),
    widths: all(row, "rect").map((rect) => rect.getBBox().width),
});
return {
    facts: all(document, "dl > div").map((fact) => texts(fact, "dt, dd")),
    tables: all(document, "table").map((table) =>
        [table.ariaLabel, all(table, "tr").map((row) => texts(row, "th, td"))]),
    charts: all(document, "figure").map((figure) => [figure.firstChild.textContent, {
        legend: texts(figure, ".chart-legend li"),
        bars: all(figure, ".chart-row").map(bar),
        lines: all(figure, ".chart-series").length,
        empty: figure.querySelector(".chart-empty").textContent,
    }]),
};
"""
HOME, RIGHT = "\ue011", "\ue014"


def rough(seconds):
    """A duration as fsctl gives it."""
    whole = int(seconds + 0.5)
    counts = [whole // 86400, whole // 3600 % 24, whole // 60 % 60, whole % 60]
    parts = [f"{count}{unit}" if count else "" for count, unit in zip(counts, "dhms")]
    first = next((index for index, part in enumerate(parts) if part), None)
    return "0s" if first is None else "".join(parts[first : first + 2])


def percent(fraction):
    return f"{100 * fraction:.1f}%"


class Report:
    """Opening one checks what holds for all: drawn, quiet, self-contained and fit for a phone."""

    def __init__(self, browser, path, name):
        self.browser = browser
        path.read_bytes().decode()
        browser.emulate()
        browser.open(path)
        found = browser.run(READ)
        self.title = browser.driver.title
        self.facts, self.tables, self.charts = (
            dict(found[part]) for part in ("facts", "tables", "charts")
        )
        assert all(chart["bars"] or chart["lines"] or chart["empty"] for chart in self.charts.values())
        assert len(browser.find_all("script")) == 1 and browser.find_all("img") == []
        browser.keep_screenshots(name)
        browser.emulate(PHONE)
        assert not browser.scrolls_sideways()
        assert browser.errors() == []
        assert {url for url in browser.requests() if url != "data:,"} == {path.as_uri()}

    def assert_has_rows_of(self, output):
        """Every row of the terminal's tables, which have three cells or more."""
        shown = [[cell for cell in row if cell] for table in self.tables.values() for row in table]
        printed = [re.split(r"  +", line.strip()) for line in output.splitlines()]
        printed = [row for row in printed if len(row) > 2]
        assert printed and [row for row in printed if row not in shown] == []

    def assert_bars(self, title, expected, as_text):
        """`expected` has each row's values by its name, in order."""
        bars = self.charts[title]["bars"]
        labels = [(name, list(map(as_text, values))) for name, values in expected.items()]
        assert [(bar["name"], bar["labels"]) for bar in bars] == labels
        values = [value for row in expected.values() for value in row]
        widths = [width for bar in bars for width in bar["widths"]]
        scale = max(widths) / max(values)
        assert scale > 0 and widths == pytest.approx([value * scale for value in values], abs=0.1)

    def readings(self, title, count):
        """What the keyboard reads at the first places of a chart."""
        plot = self.browser.find(f".chart-plot[aria-label^='{title}.']")
        readings = []
        for key in [HOME] + [RIGHT] * (count - 1):
            plot.send_keys(key)
            readings.append(self.browser.texts(".chart-readout:not([hidden]) :is(strong, b)"))
        return readings
