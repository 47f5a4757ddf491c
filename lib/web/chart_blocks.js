/* Blocks of cores against time. */

import { timeAxes } from "./chart_axes.js";
import { clamp, clippedTo, shortenToFit, svgElement } from "./chart_elements.js";
import { mountChart } from "./chart_frame.js";
import { formatNumber, numberTicks } from "./chart_numbers.js";
import { formatTime } from "./chart_times.js";

/**
 * @typedef {object} Block
 * @property {number} start
 * @property {number} end Infinity if it has none.
 * @property {number} low Its lowest core, counted from 0.
 * @property {number} height In cores.
 * @property {string} kind "running", "backfilled", "reserved" and "booking" have looks of their
 *     own. Any other is grey. The legend shows the word.
 * @property {string} label
 * @property {{name: string, value: string}[]} [details] More lines for the readout.
 * @property {string} [href]
 *
 * @typedef {object} BlockData
 * @property {string} timeZone
 * @property {number} from
 * @property {number} to
 * @property {number} cores The size of the machine.
 * @property {Block[]} blocks Later ones are drawn over earlier ones.
 * @property {number} [now]
 * @property {number} [height] In pixels.
 *
 * @typedef {import("./chart_frame.js").FrameOptions & BlockData} BlockOptions
 * @typedef {{block: Block, box: import("./chart_elements.js").Box}} PlacedBlock
 */

const BLOCK_KINDS = ["running", "backfilled", "reserved", "booking"];

/**
 * @param {string} kind
 * @param {import("./chart_elements.js").Box} box
 */
function blockShape(kind, box) {
    const look = BLOCK_KINDS.includes(kind) ? kind : "other";
    // An outline would be all that is seen of a thin block.
    const thin = Math.min(box.width, box.height) < 4 ? " chart-thin" : "";
    const shape = svgElement("g", { class: `chart-block chart-${look}${thin}` }, svgElement("rect", box));
    if (kind === "booking") {
        let d = "";
        for (let offset = 0; offset < box.width + box.height; offset += 7) {
            d += `M${box.x + offset},${box.y}l${-box.height},${box.height}`;
        }
        shape.append(clippedTo(box, svgElement("path", { d })));
    }
    return shape;
}

/**
 * @param {PlacedBlock} placed
 * @param {import("./chart_elements.js").Ruler} ruler
 */
function drawBlock({ block, box }, ruler) {
    const shape = blockShape(block.kind, box);
    if (box.height >= 15 && box.width >= 24) {
        const place = { x: box.x + 4, y: box.y + Math.min(box.height / 2 + 4, 15) };
        shape.append(svgElement("text", place, shortenToFit(block.label, box.width - 8, ruler)));
    }
    return shape;
}

/**
 * The topmost block at a point, or else the nearest within a finger's reach, or -1.
 * @param {PlacedBlock[]} placed
 * @param {number} x
 * @param {number} y
 */
function blockNear(placed, x, y) {
    let nearest = -1;
    let reach = 8;
    placed.forEach(({ box }, index) => {
        const distance = Math.hypot(
            x - clamp(x, box.x, box.x + box.width), y - clamp(y, box.y, box.y + box.height));
        if (distance <= reach) {
            [nearest, reach] = [index, distance];
        }
    });
    return nearest;
}

/**
 * @param {PlacedBlock} placed
 * @param {string} timeZone
 * @returns {import("./chart_readout.js").Reading}
 */
function readBlock({ block, box }, timeZone) {
    const key = blockKey(block.kind);
    return {
        heading: block.label,
        rows: [
            { name: key.name, key, value: coresText(block.height) },
            { name: "From", value: formatTime(block.start, timeZone) },
            ...(block.end < Infinity ? [{ name: "Until", value: formatTime(block.end, timeZone) }] : []),
            ...(block.details || []),
        ],
        href: block.href,
        x: box.x + box.width / 2,
        y: box.y + box.height / 2,
        marks: [svgElement("rect", { class: "chart-outline", ...box })],
    };
}

/** @param {number} cores */
function coresText(cores) {
    return `${formatNumber(cores)} ${cores === 1 ? "core" : "cores"}`;
}

/** @param {string} kind */
function blockKey(kind) {
    const name = kind.charAt(0).toUpperCase() + kind.slice(1);
    return { name, sample: () => blockShape(kind, { x: 0.5, y: 0.5, width: 17, height: 11 }) };
}

/**
 * Round numbers of cores, and the top of the chart whether it is round or not.
 * @param {number} top
 */
function coreTicks(top) {
    return [...numberTicks(0, top, 6, true).filter((tick) => tick < top * 0.92), top];
}

/**
 * @param {BlockOptions} options
 * @param {import("./chart_frame.js").Space} space
 * @returns {import("./chart_frame.js").Picture | undefined}
 */
function drawBlocks(options, space) {
    const { from, to, cores, timeZone } = options;
    const blocks = options.blocks.filter((block) => block.end > from && block.start < to);
    if (blocks.length === 0 || from >= to) {
        return undefined;
    }
    const top = blocks.reduce((most, block) => Math.max(most, block.low + block.height), cores || 1);
    const height = options.height || clamp(Math.round(space.width * 0.45), 280, 420);
    const axes = timeAxes({ ...options, height, low: 0, ticks: coreTicks(top), unit: "cores" }, space);
    const placed = blocks.map((block) => {
        const x = axes.x(Math.max(block.start, from));
        const y = axes.y(block.low + block.height);
        const width = Math.max(1, axes.x(Math.min(block.end, to)) - x);
        return { block, box: { x, y, width, height: Math.max(0.5, axes.y(block.low) - y) } };
    });
    const inKeyOrder = [...placed].sort((a, b) => a.box.x - b.box.x || a.block.low - b.block.low);
    const present = new Set(blocks.map((block) => block.kind));
    const kinds = [...new Set([...BLOCK_KINDS, ...present])].filter((kind) => present.has(kind));
    const counts = kinds.map((kind) => `${blocks.filter((block) => block.kind === kind).length} ${kind}`);
    const shapes = svgElement("g", {}, ...placed.map((one) => drawBlock(one, space.ruler)));
    if (cores > 0 && top > cores) {
        const d = `M${axes.box.x},${axes.y(cores)}h${axes.box.width}`;
        shapes.append(svgElement("path", { class: "chart-line chart-dashed chart-color-muted", d }));
    }
    return {
        height,
        layers: [axes.below, shapes, axes.above],
        keys: kinds.map(blockKey),
        description: `${coresText(cores)} from ${formatTime(from, timeZone)} to ` +
            `${formatTime(to, timeZone)}: ${counts.join(", ")}.`,
        places: {
            count: placed.length,
            find: (x, y) => inKeyOrder.indexOf(placed[blockNear(placed, x, y)]),
            read: (place) => readBlock(inKeyOrder[place], timeZone),
        },
    };
}

/**
 * @param {HTMLElement} container
 * @param {BlockOptions} options
 */
export function blockChart(container, options) {
    return mountChart(container, options, drawBlocks);
}
