/* Lines and steps against time. */

import { timeAxes } from "./chart_axes.js";
import { clippedTo, svgElement } from "./chart_elements.js";
import { mountChart } from "./chart_frame.js";
import { colorClass } from "./chart_legend.js";
import { formatNumber, numberTicks, withUnit } from "./chart_numbers.js";
import { formatTime } from "./chart_times.js";

/**
 * @typedef {[number, number | null]} Point A time and a value. Null begins a gap.
 *
 * @typedef {object} Series
 * @property {string} name
 * @property {Point[]} points In order of time.
 * @property {boolean} [step] Each value holds until the next point.
 * @property {boolean} [dashed]
 * @property {boolean} [area] Shaded down to zero.
 * @property {import("./chart_legend.js").Color} [color]
 *
 * @typedef {object} LineData
 * @property {string} timeZone
 * @property {Series[]} series
 * @property {{name: string, value: number}[]} [references] Dashed levels.
 * @property {number} [from] By default the earliest point.
 * @property {number} [to] By default the latest.
 * @property {number} [now]
 * @property {string} [unit] Such as "core-hours" or "%".
 * @property {(value: number) => string} [format] For the readout, with the unit.
 * @property {(time: number) => string} [formatTime] For the readout.
 * @property {number} [height] In pixels.
 *
 * @typedef {import("./chart_frame.js").FrameOptions & LineData} LineOptions
 * @typedef {Series & import("./chart_legend.js").Key & {look: string}} Line
 * @typedef {import("./chart_axes.js").Axes} LineAxes
 */

/**
 * @param {Series} series
 * @param {number} index
 * @returns {Line}
 */
function toLine(series, index) {
    const look = `${colorClass(series.color, index)}${series.dashed ? " chart-dashed" : ""}`;
    const sample = () => svgElement("path", { class: `chart-line ${look}`, d: "M0,6h18" });
    return { ...series, look, sample };
}

/**
 * Null in a gap, and beyond the ends.
 * @param {Series} series
 * @param {number} time
 */
function valueAt({ points, step }, time) {
    let after = 0;
    for (let end = points.length; after < end;) {
        const middle = (after + end) >> 1;
        [after, end] = points[middle][0] <= time ? [middle + 1, end] : [after, middle];
    }
    if (after === 0) {
        return null;
    }
    const [since, value] = points[after - 1];
    const [until, next] = points[after] || [since, null];
    if (since === time || (step && until > time)) {
        return value;
    }
    if (value === null || next === null) {
        return null;
    }
    return value + ((next - value) * (time - since)) / (until - since);
}

/**
 * The corners of each unbroken stretch of a series.
 * @param {Series} series
 * @param {LineAxes} axes
 */
function stretchesOf({ points, step }, { x, y }) {
    /** @type {[number, number][][]} */
    const stretches = [[]];
    for (const [time, value] of points) {
        const corners = stretches[stretches.length - 1];
        if (step && corners.length > 0) {
            corners.push([x(time), corners[corners.length - 1][1]]);
        }
        if (value === null) {
            stretches.push([]);
        } else {
            corners.push([x(time), y(value)]);
        }
    }
    return stretches.filter((corners) => corners.length > 0);
}

/**
 * @param {Line} line
 * @param {LineAxes} axes
 */
function drawLine(line, axes) {
    const group = svgElement("g", { class: `chart-series ${line.look}` });
    for (const corners of stretchesOf(line, axes)) {
        const [cx, cy] = corners[0];
        const d = `M${corners.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L")}`;
        if (line.area) {
            group.append(svgElement("path", { class: "chart-area", d: `${d}V${axes.y(0)}H${cx}Z` }));
        }
        group.append(corners.length === 1
            ? svgElement("circle", { class: "chart-dot", cx, cy, r: 3.5 })
            : svgElement("path", { class: "chart-line", d }));
    }
    return group;
}

/**
 * @param {LineOptions} options
 * @param {number} value
 */
function lineValueText({ format, unit }, value) {
    return format ? format(value) : withUnit(formatNumber(value), unit);
}

/**
 * @param {LineOptions} options
 * @param {Line[]} lines
 * @param {number[]} times
 * @param {LineAxes} axes
 * @returns {import("./chart_readout.js").Places}
 */
function linePlaces(options, lines, times, { box, x, y }) {
    /** @param {number} pointer */
    function find(pointer) {
        const distances = times.map((time) => Math.abs(x(time) - pointer));
        return distances.reduce((best, distance, index) => (distance < distances[best] ? index : best), 0);
    }

    /** @param {number} place */
    function read(place) {
        const time = times[place];
        const rows = [];
        /** @type {SVGElement[]} */
        const marks = [svgElement("path", { class: "chart-cursor", d: `M${x(time)},${box.y}v${box.height}` })];
        for (const line of lines) {
            const value = valueAt(line, time);
            if (value !== null) {
                rows.push({ name: line.name, value: lineValueText(options, value), key: line });
                marks.push(svgElement("circle", { class: `chart-dot ${line.look}`, cx: x(time), cy: y(value), r: 4 }));
            }
        }
        const heading = options.formatTime ? options.formatTime(time) : formatTime(time, options.timeZone);
        return { heading, rows, marks, x: x(time), y: box.y + box.height / 3 };
    }

    return { count: times.length, find, read };
}

/**
 * The values that a series takes within a span, those at its edges included.
 * @param {Series} series
 * @param {number} from
 * @param {number} to
 */
function valuesWithin(series, from, to) {
    const inside = series.points.filter(([time]) => time >= from && time <= to);
    const values = [valueAt(series, from), ...inside.map(([, value]) => value), valueAt(series, to)];
    return values.flatMap((value) => (value === null ? [] : [value]));
}

/** @param {number[]} values */
function extentOf(values) {
    return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/**
 * @param {LineOptions} options
 * @param {Line[]} lines
 * @param {number} from
 * @param {number} to
 */
function describeLines(options, lines, from, to) {
    const sentences = lines.map((line) => {
        const values = valuesWithin(line, from, to);
        if (values.length === 0) {
            return `${line.name}: no figures.`;
        }
        const [low, high, last] = [...extentOf(values), values[values.length - 1]]
            .map((value) => lineValueText(options, value));
        return `${line.name}: ${low === high ? low : `between ${low} and ${high}, ending at ${last}`}.`;
    });
    const span = `From ${formatTime(from, options.timeZone)} to ${formatTime(to, options.timeZone)}.`;
    return [span, ...sentences].join(" ");
}

/**
 * @param {LineOptions} options
 * @param {import("./chart_frame.js").Space} space
 * @returns {import("./chart_frame.js").Picture | undefined}
 */
function drawLines(options, space) {
    const points = options.series.flatMap((series) => series.points);
    if (points.length === 0) {
        return undefined;
    }
    const [earliest, latest] = extentOf(points.map(([time]) => time));
    const { from: start = earliest, to: end = latest, references = [], unit = "" } = options;
    const [from, to] = start < end ? [start, end] : [start - 1800, start + 1800];
    if (options.series.every((series) => valuesWithin(series, from, to).length === 0)) {
        return undefined;
    }
    const known = points.filter(([time, value]) => value !== null && time >= from && time <= to);
    const times = known.length > 0 ? [...new Set(known.map(([time]) => time))].sort((a, b) => a - b) : [from];
    const levels = references.map(({ name, value }) =>
        /** @type {Series} */ ({ name, points: [[from, value], [to, value]], dashed: true, color: "muted" }));
    const lines = [...options.series, ...levels].map(toLine);
    const values = lines.flatMap((line) => valuesWithin(line, from, to));
    const [low, high] = extentOf([0, ...values]);
    const ticks = numberTicks(low, high, 6, values.every(Number.isInteger)).filter((tick) => tick >= low);
    const axes = timeAxes({ ...options, from, to, low, ticks, unit }, space);
    const roomForStrokes = { ...axes.box, y: axes.box.y - 4, height: axes.box.height + 8 };
    return {
        height: axes.height,
        layers: [axes.below, clippedTo(roomForStrokes, ...lines.map((line) => drawLine(line, axes))), axes.above],
        keys: lines.length === 1 && lines[0].name === options.title ? [] : lines,
        description: describeLines(options, lines, from, to),
        places: linePlaces(options, lines, times, axes),
    };
}

/**
 * @param {HTMLElement} container
 * @param {LineOptions} options
 */
export function lineChart(container, options) {
    return mountChart(container, options, drawLines);
}
