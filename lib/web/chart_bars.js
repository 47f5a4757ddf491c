/* Bars that compare values: a row for each thing, and in it a bar for each series. */

import { shortenToFit, svgElement } from "./chart_elements.js";
import { mountChart } from "./chart_frame.js";
import { colorClass } from "./chart_legend.js";
import { formatNumber, withUnit } from "./chart_numbers.js";

/**
 * @typedef {object} BarRow
 * @property {string} name
 * @property {(number | null)[]} values One for each series. Null if there is none.
 * @property {string[]} [labels] The values as text, instead of what `format` would give.
 * @property {import("./chart_legend.js").Color} [color] Instead of that of the series.
 * @property {string} [href]
 *
 * @typedef {object} BarData
 * @property {{name: string, color?: import("./chart_legend.js").Color}[]} series
 * @property {BarRow[]} rows
 * @property {number} [most] The scale goes at least this far, so that charts can share one.
 * @property {string} [unit]
 * @property {(value: number) => string} [format] With the unit.
 *
 * @typedef {import("./chart_frame.js").FrameOptions & BarData} BarOptions
 * @typedef {import("./chart_legend.js").Key & {look: string}} BarKey
 * @typedef {ReturnType<typeof layOutBars>} BarLayout
 */

const BAR_PITCH = 16;
const BAR_ROW_GAP = 12;

/**
 * @param {BarOptions} options
 * @param {BarRow} row
 * @param {number} index
 */
function barValueText({ format, unit }, row, index) {
    const value = row.values[index];
    if (row.labels) {
        return row.labels[index];
    }
    if (value === null) {
        return "–";
    }
    return format ? format(value) : withUnit(formatNumber(value), unit);
}

/**
 * Names stand beside their bars, or above them where that would leave the bars too little room.
 * @param {BarOptions} options
 * @param {import("./chart_frame.js").Space} space
 */
function layOutBars(options, { width, ruler }) {
    const values = options.rows.flatMap((row) => row.values);
    const low = Math.min(0, ...values.map(Number));
    const high = Math.max(options.most || 0, ...values.map(Number));
    const longestName = Math.max(...options.rows.map((row) => ruler(row.name))) + 1;
    const namesAbove = width < 560 && longestName > width * 0.3;
    const nameWidth = namesAbove ? width : Math.min(longestName, width * 0.3);
    const left = namesAbove ? 1 : nameWidth + 10;
    const labels = options.rows.flatMap((row) => row.values.map((_, index) => barValueText(options, row, index)));
    const right = width - Math.max(44, ...labels.map(ruler)) - 8;
    const barsTop = BAR_ROW_GAP / 2 + (namesAbove ? BAR_PITCH : 0);
    return {
        namesAbove, nameWidth, barsTop, ruler,
        rowHeight: barsTop + options.series.length * BAR_PITCH + BAR_ROW_GAP / 2,
        x: (/** @type {number} */ value) => left + ((value - low) / (high - low || 1)) * (right - left),
    };
}

/**
 * @param {BarOptions} options
 * @param {BarKey[]} keys
 * @param {BarLayout} layout
 * @param {number} place
 */
function drawBarRow(options, keys, { namesAbove, nameWidth, barsTop, rowHeight, ruler, x }, place) {
    const row = options.rows[place];
    const top = place * rowHeight;
    const namePlace = namesAbove
        ? { x: 0, y: top + barsTop - 4, "text-anchor": "start" }
        : { x: nameWidth, y: top + rowHeight / 2 + 4, "text-anchor": "end" };
    const group = svgElement("g", { class: "chart-row" },
        svgElement("text", { class: "chart-name", ...namePlace }, shortenToFit(row.name, nameWidth, ruler)),
        svgElement("path", { class: "chart-zero", d: `M${x(0)},${top + barsTop - 1}v${keys.length * BAR_PITCH + 2}` }));
    row.values.forEach((value, index) => {
        const y = top + barsTop + index * BAR_PITCH + 1;
        const [start, end] = [x(Math.min(0, value || 0)), x(Math.max(0, value || 0))];
        const box = { x: start, y, width: end - start, height: BAR_PITCH - 2 };
        const look = row.color === undefined ? keys[index].look : colorClass(row.color, index);
        group.append(
            svgElement("rect", { class: `chart-bar ${look}`, rx: 2, ...box }),
            svgElement("text", { x: end + 6, y: y + 11 }, barValueText(options, row, index)));
    });
    return group;
}

/**
 * @param {BarOptions} options
 * @param {import("./chart_frame.js").Space} space
 * @returns {import("./chart_frame.js").Picture | undefined}
 */
function drawBars(options, space) {
    const { rows } = options;
    if (rows.every((row) => row.values.every((value) => value === null))) {
        return undefined;
    }
    const keys = options.series.map(({ name, color }, index) => {
        const look = colorClass(color, index);
        const sample = () => svgElement("rect", { class: `chart-bar ${look}`, width: 18, height: 12, rx: 2 });
        return { name, look, sample };
    });
    const layout = layOutBars(options, space);
    const height = layout.rowHeight;
    const figuresOf = (/** @type {BarRow} */ row) =>
        keys.map((key, index) => ({
            key: keys.length > 1 ? key : undefined, name: key.name, value: barValueText(options, row, index),
        }));
    const describe = (/** @type {BarRow} */ row) =>
        `${row.name}: ${figuresOf(row).map(({ name, value }) => `${name} ${value}`).join(", ")}.`;
    const read = (/** @type {number} */ place) => ({
        heading: rows[place].name,
        rows: figuresOf(rows[place]),
        href: rows[place].href,
        x: space.width,
        y: (place + 0.5) * height,
        marks: [svgElement("rect", { class: "chart-band", y: place * height, width: space.width, height })],
    });
    return {
        height: rows.length * height,
        layers: rows.map((_, place) => drawBarRow(options, keys, layout, place)),
        keys: keys.length > 1 ? keys : [],
        description: rows.map(describe).join(" "),
        places: { count: rows.length, find: (_, y) => (y < rows.length * height ? Math.floor(y / height) : -1), read },
    };
}

/**
 * @param {HTMLElement} container
 * @param {BarOptions} options
 */
export function barChart(container, options) {
    return mountChart(container, options, drawBars);
}
