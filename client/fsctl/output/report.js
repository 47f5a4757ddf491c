/* Draws a report's charts, which chart.c describes, and arranges its long tables for printing. */

import { barChart, htmlElement, lineChart } from "./charts.js";

/**
 * As the tables have it.
 * @param {number} value
 */
function withTwoDecimals(value) {
    return value.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

/** On paper, folded tables come after everything else, so that they do not bury the charts. */
function appendLongTables() {
    const appendix = htmlElement("section", { class: "long-tables" });
    for (const section of document.querySelectorAll("section")) {
        const copies = [...section.querySelectorAll("h2, details:not([open]):not(.optional)")]
            .map((part) => part.cloneNode(true));
        appendix.append(...(copies.length > 1 ? copies : []));
    }
    appendix.querySelectorAll("details").forEach((table) => table.toggleAttribute("open"));
    if (appendix.hasChildNodes()) {
        document.getElementsByTagName("footer")[0].before(appendix);
        addEventListener("afterprint", () => appendix.remove(), { once: true });
    }
}

for (const container of document.querySelectorAll("div[data-chart]")) {
    const options = JSON.parse(container.getAttribute("data-chart") || "");
    const draw = options.kind === "bars" ? barChart : lineChart;
    draw(/** @type {HTMLElement} */ (container), { ...options, format: withTwoDecimals });
}
addEventListener("beforeprint", appendLongTables);
