/* Updates the document to match a newly built view. Elements that stay are reused, and so they keep
 * the focus, the selection, the scroll position and a chart's readout.
 *
 * Siblings are matched by their tag and data-key, in order. */

import { htmlElement } from "./charts.js";

/** @typedef {{update: (options: any) => void}} Chart */

/** @type {WeakMap<Node, {draw: (container: HTMLElement, options: any) => Chart, options: unknown}>} */
const chartsToDraw = new WeakMap();
/** @type {WeakMap<Node, Chart>} */
const chartsDrawn = new WeakMap();

/**
 * The container for a chart. The chart is drawn later, when the container is in the document and has a width.
 * @template {{title: string}} Options
 * @param {(container: HTMLElement, options: Options) => Chart} draw
 * @param {Options} options
 */
export function chart(draw, options) {
    const container = htmlElement("div", { class: "chart", "data-key": options.title });
    chartsToDraw.set(container, { draw, options });
    return container;
}

/** @param {Element} container */
function drawChart(container) {
    const wanted = chartsToDraw.get(container);
    const drawn = chartsDrawn.get(container);
    if (wanted && drawn) {
        drawn.update(wanted.options);
    } else if (wanted && container instanceof HTMLElement) {
        chartsDrawn.set(container, wanted.draw(container, wanted.options));
    }
}

/** @param {Node} node */
function keyOf(node) {
    return `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function patchAttributes(old, fresh) {
    old.getAttributeNames().filter((name) => !fresh.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
    for (const { name, value } of fresh.attributes) {
        if (old.getAttribute(name) !== value) {
            old.setAttribute(name, value);
        }
    }
    if (old instanceof HTMLInputElement && old.value !== old.defaultValue) {
        old.value = old.defaultValue;
    }
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function patchNode(old, fresh) {
    const wanted = chartsToDraw.get(fresh);
    if (wanted) {
        chartsToDraw.set(old, wanted);
    } else if (old instanceof Element && fresh instanceof Element) {
        patchAttributes(old, fresh);
        patchChildren(old, [...fresh.childNodes]);
    } else if (old.nodeValue !== fresh.nodeValue) {
        old.nodeValue = fresh.nodeValue;
    }
    return old;
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 */
function patchChildren(parent, children) {
    /** @type {Map<string, ChildNode[]>} */
    const unmatched = new Map();
    for (const old of parent.childNodes) {
        unmatched.set(keyOf(old), [...(unmatched.get(keyOf(old)) || []), old]);
    }
    const kept = children.map((fresh) => {
        const old = (unmatched.get(keyOf(fresh)) || []).shift();
        return old ? patchNode(old, fresh) : fresh;
    });
    [...unmatched.values()].flat().forEach((old) => old.remove());

    // An element that is moved loses the focus, so the others are moved around it.
    let next = parent.firstChild;
    for (const node of kept) {
        if (node === next || node.contains(document.activeElement)) {
            next = node.nextSibling;
        } else {
            parent.insertBefore(node, next);
        }
    }
}

/**
 * @param {Element} parent
 * @param {(Node | string)[]} children
 */
export function patch(parent, children) {
    patchChildren(parent, [...htmlElement("div", {}, ...children).childNodes]);
    parent.querySelectorAll(".chart").forEach(drawChart);
}
