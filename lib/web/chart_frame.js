/* What all charts have in common: the legend, the text alternative, the empty state, and drawing
 * again when the width or the data changes. */

import { htmlElement, rulerFor, svgElement } from "./chart_elements.js";
import { legendItems } from "./chart_legend.js";
import { Readout } from "./chart_readout.js";

/**
 * @typedef {object} FrameOptions
 * @property {string} title For screen readers. The heading that is seen is the caller's.
 * @property {string} [description] The text alternative, instead of one made from the data.
 * @property {string} [empty] What to say when there is nothing to draw.
 *
 * @typedef {{width: number, ruler: import("./chart_elements.js").Ruler}} Space
 *
 * @typedef {object} Picture
 * @property {number} height
 * @property {SVGElement[]} layers
 * @property {import("./chart_legend.js").Key[]} keys
 * @property {string} description
 * @property {import("./chart_readout.js").Places} places
 */

/**
 * @template Options
 * @typedef {{update: (options: Options) => void}} Chart
 */

/** @param {HTMLElement} container */
function buildFrame(container) {
    const svg = svgElement("svg", { role: "img" });
    const marks = svgElement("g", { class: "chart-marks" });
    const plot = htmlElement("div", {
        class: "chart-plot", tabindex: 0, role: "application", "aria-roledescription": "chart",
    }, svg);
    const legend = htmlElement("ul", { class: "chart-legend" });
    const description = htmlElement("p", { class: "visually-hidden" });
    const empty = htmlElement("p", { class: "chart-empty" });
    container.classList.add("chart");
    container.replaceChildren(description, legend, plot, empty);
    return { svg, marks, plot, legend, description, empty, readout: new Readout(plot, marks) };
}

/**
 * @param {ReturnType<typeof buildFrame>} frame
 * @param {FrameOptions} options
 * @param {Picture | undefined} picture
 * @param {number} width
 */
function showPicture(frame, options, picture, width) {
    frame.plot.hidden = !picture;
    frame.empty.hidden = Boolean(picture);
    frame.empty.textContent = picture ? "" : options.empty || "Nothing to show.";
    frame.description.textContent = picture ? options.description || picture.description : "";
    frame.legend.replaceChildren(...legendItems(picture ? picture.keys : []));
    frame.svg.replaceChildren(...(picture ? picture.layers : []), frame.marks);
    frame.svg.setAttribute("viewBox", `0 0 ${width} ${picture ? picture.height : 0}`);
    frame.svg.setAttribute("aria-label", options.title);
    frame.plot.setAttribute("aria-label", `${options.title}. The arrow keys read its figures.`);
    frame.readout.setPlaces(picture && picture.places);
}

/**
 * @template {FrameOptions} Options
 * @param {HTMLElement} container
 * @param {Options} first
 * @param {(options: Options, space: Space) => Picture | undefined} draw Undefined if it is empty.
 * @returns {Chart<Options>}
 */
export function mountChart(container, first, draw) {
    const frame = buildFrame(container);
    let options = first;
    let width = 0;

    /** @param {Options} newer */
    function update(newer) {
        options = newer;
        // A container that is hidden, or not yet in the document, has no width.
        width = container.clientWidth || width || 640;
        showPicture(frame, options, draw(options, { width, ruler: rulerFor(container) }), width);
    }

    function followWidth() {
        if (container.clientWidth > 0 && container.clientWidth !== width) {
            update(options);
        }
    }

    update(first);
    // Drawing changes the height, which an observer must not do in its own turn.
    new ResizeObserver(() => requestAnimationFrame(followWidth)).observe(container);
    return { update };
}
