/* The axes of a chart against time. */

import { clamp, svgElement } from "./chart_elements.js";
import { formatCompact } from "./chart_numbers.js";
import { timeTicks, zoneLabel } from "./chart_times.js";

/**
 * @typedef {object} AxesOptions
 * @property {number} from
 * @property {number} to Later than `from`.
 * @property {string} timeZone
 * @property {number[]} ticks Of the vertical axis, which runs up to the last.
 * @property {number} low Where that begins.
 * @property {string} unit
 * @property {number} [now]
 * @property {number} [height]
 *
 * @typedef {object} Axes
 * @property {import("./chart_elements.js").Box} box Where the data goes.
 * @property {number} height Of the whole chart.
 * @property {(time: number) => number} x
 * @property {(value: number) => number} y
 * @property {SVGElement} below The grid and the labels, to draw before the data.
 * @property {SVGElement} above The mark for now, to draw after it.
 */

/**
 * A label centred on x, or as near to that as the chart's edges allow.
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {import("./chart_frame.js").Space} space
 */
function centredLabel(text, x, y, space) {
    const half = space.ruler(text) / 2;
    const attributes = { x: clamp(x, half, space.width - half), y, "text-anchor": "middle" };
    return svgElement("text", attributes, text);
}

/**
 * @param {Axes} axes
 * @param {AxesOptions} options
 * @param {import("./chart_frame.js").Space} space
 */
function drawTimeAxis({ box, x, below }, { from, to, timeZone }, space) {
    const bottom = box.y + box.height;
    for (const tick of timeTicks(from, to, Math.max(2, box.width / 58), timeZone)) {
        const at = x(tick.time);
        below.append(
            svgElement("path", { class: "chart-grid", d: `M${at},${box.y}V${bottom + 4}` }),
            centredLabel(tick.label, at, bottom + 17, space),
            centredLabel(tick.within, at, bottom + 31, space));
    }
}

/**
 * @param {Axes} axes
 * @param {number[]} ticks
 * @param {string[]} labels
 */
function drawValueAxis({ box, y, below }, ticks, labels) {
    ticks.forEach((value, index) => {
        const d = `M${box.x},${y(value)}h${box.width}`;
        const place = { x: box.x - 7, y: y(value) + 4, "text-anchor": "end" };
        below.append(
            svgElement("path", { class: value === 0 ? "chart-zero" : "chart-grid", d }),
            svgElement("text", place, labels[index]));
    });
}

/**
 * The line above the data: the unit, the mark for now, and the time zone.
 * @param {Axes} axes
 * @param {AxesOptions} options
 * @param {import("./chart_frame.js").Space} space
 */
function drawTopLine({ box, x, below, above }, { from, to, now, unit, timeZone }, space) {
    const y = box.y - 12;
    const zone = zoneLabel(timeZone);
    below.append(
        svgElement("text", { x: 0, y }, unit === "%" ? "" : unit),
        svgElement("text", { x: box.x + box.width, y, "text-anchor": "end" }, zone));
    if (now === undefined || now < from || now > to) {
        return;
    }
    const crowded = x(now) < space.ruler(unit) + 20 || x(now) > space.width - space.ruler(zone) - 28;
    above.append(
        svgElement("path", { d: `M${x(now)},${box.y - (crowded ? 0 : 8)}V${box.y + box.height}` }),
        centredLabel("now", Math.max(x(now), box.x + 14), crowded ? box.y - 1 : y, space));
}

/**
 * @param {AxesOptions} options
 * @param {import("./chart_frame.js").Space} space
 * @returns {Axes}
 */
export function timeAxes(options, space) {
    const { from, to, low, ticks, unit } = options;
    const height = options.height || clamp(Math.round(space.width * 0.4), 220, 290);
    const labels = ticks.map((value) => {
        const round = Math.abs(value) >= 1e6 || ticks.every((tick) => tick % 500 === 0);
        const number = round ? formatCompact(value, 6) : value.toLocaleString("en-US", {
            maximumSignificantDigits: 7,
        });
        return unit === "%" ? `${number}%` : number;
    });
    const left = Math.ceil(Math.max(28, ...labels.map(space.ruler))) + 9;
    const box = { x: left, y: 26, width: Math.max(1, space.width - left - 4), height: height - 62 };
    const high = ticks[ticks.length - 1];
    /** @type {Axes} */
    const axes = {
        box,
        height,
        x: (time) => box.x + ((time - from) / (to - from)) * box.width,
        y: (value) => box.y + ((high - value) / (high - low)) * box.height,
        below: svgElement("g", { class: "chart-axes" }),
        above: svgElement("g", { class: "chart-now" }),
    };
    drawTimeAxis(axes, options, space);
    drawValueAxis(axes, ticks, labels);
    drawTopLine(axes, options, space);
    return axes;
}
