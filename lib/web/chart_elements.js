/* Makes elements, and fits text into them. Strings become text nodes, never markup. */

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fillElement(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        element.setAttribute(name, String(value));
    }
    element.append(...children);
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function htmlElement(tag, attributes = {}, ...children) {
    return fillElement(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svgElement(tag, attributes = {}, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    return fillElement(element, attributes, children);
}

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * Hides whatever of its children lies outside the box, and leaves their coordinates as they are.
 * @param {Box} box
 * @param {Node[]} children
 */
export function clippedTo(box, ...children) {
    const viewBox = `${box.x} ${box.y} ${box.width} ${box.height}`;
    return svgElement("svg", { ...box, viewBox }, ...children);
}

/** @typedef {(text: string) => number} Ruler The width of a label, in pixels. */

/**
 * @param {Element} element
 * @returns {Ruler}
 */
export function rulerFor(element) {
    const context = /** @type {CanvasRenderingContext2D} */ (htmlElement("canvas").getContext("2d"));
    context.font = `12px ${getComputedStyle(element).fontFamily || "sans-serif"}`;
    return (text) => context.measureText(text).width;
}

/**
 * The text, or as much of its two ends as fits: similar names often differ only at the end.
 * @param {string} text
 * @param {number} width
 * @param {Ruler} ruler
 */
export function shortenToFit(text, width, ruler) {
    const letters = [...text];
    let shown = text;
    let kept = Math.min(letters.length, Math.floor(width / 3));
    while (ruler(shown) > width) {
        kept -= 1;
        if (kept < 4) {
            return "";
        }
        const tail = Math.floor(kept / 2);
        shown = `${letters.slice(0, kept - tail).join("")}…${letters.slice(-tail).join("")}`;
    }
    return shown;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
    return Math.max(low, Math.min(high, value));
}
