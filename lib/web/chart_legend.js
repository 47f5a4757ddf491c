/* Colours, and the legend that names them. */

import { htmlElement, svgElement } from "./chart_elements.js";

/**
 * @typedef {number | "muted"} Color One of eight, counted from 0, or grey.
 *
 * @typedef {object} Key
 * @property {string} name
 * @property {() => SVGElement} sample Draws its mark into 18 by 12 pixels.
 */

/**
 * @param {Color | undefined} color
 * @param {number} index The series' place, which decides if no colour is given.
 */
export function colorClass(color, index) {
    const chosen = color === undefined ? index : color;
    return `chart-color-${chosen === "muted" ? chosen : chosen % 8}`;
}

/** @param {Key} key */
export function swatch(key) {
    const attributes = { class: "chart-swatch", width: 18, height: 12, "aria-hidden": "true" };
    return svgElement("svg", attributes, key.sample());
}

/** @param {Key[]} keys */
export function legendItems(keys) {
    return keys.map((key) => htmlElement("li", {}, swatch(key), htmlElement("bdi", {}, key.name)));
}
