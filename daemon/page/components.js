/* The components from which the views are built. Each returns new elements for patch.js. */

import { svgElement } from "./chart_elements.js";
import { htmlElement as h } from "./charts.js";
import { countUnlessZero, memory, namedAmounts, sentence, word } from "./format.js";

/**
 * @typedef {Node | string} Content An empty string stands for nothing.
 *
 * @typedef {object} ViewContext What a view function is given at each refresh.
 * @property {import("./address.js").Address} address
 * @property {import("./api.js").Call} call
 * @property {Api.GetStatusResponse} status
 * @property {string} caller
 * @property {<T>(answer: Promise<T>, preview: () => Promise<Content[]>) => Promise<T>} withPreview
 *     Waits for an answer. If the answer is slow and the view is new, shows the preview until it arrives.
 */

/**
 * @template Row
 * @typedef {object} Column A column whose cells are all empty is left out.
 * @property {string} heading
 * @property {(row: Row) => Content} cell
 * @property {string} [classes] Tablets hide "optional" columns, and phones hide "secondary" ones too.
 */

/**
 * A name that somebody chose, which may be long or run from right to left.
 * @param {string} text
 */
export function name(text) {
    return text && h("bdi", { class: "name", title: text }, text);
}

/**
 * @param {string} href
 * @param {Content[]} content
 */
export function link(href, ...content) {
    return h("a", { href }, ...content);
}

/** @param {string} value A value of one of the API's enums. */
export function badge(value) {
    return h("span", { class: `badge ${word(value)}` }, word(value));
}

/**
 * A view's title, with its controls.
 * @param {Content} title
 * @param {Content[]} controls
 */
export function heading(title, ...controls) {
    return h("div", { class: "heading", "data-key": "heading" }, h("h1", { tabindex: -1 }, title), ...controls);
}

/**
 * @param {string} key
 * @param {Content[]} head
 * @param {Content[]} content
 */
export function card(key, [title, ...beside], ...content) {
    const head = h("div", { class: "card-head" }, h("h2", {}, title), ...beside);
    return h("section", { class: "card", "data-key": key }, head, ...content);
}

/** @param {Content[]} content */
export function note(...content) {
    return h("p", { class: "note" }, ...content);
}

/**
 * A card that explains why there is nothing to show.
 * @param {string} title
 * @param {Content[]} content
 */
export function emptyState(title, ...content) {
    return h("section", { class: "card nothing" }, h("h2", {}, title), h("p", {}, ...content));
}

/** @param {string[]} messages */
export function warnings(messages) {
    return messages.map((message) => h("p", { class: "warning" }, sentence(message)));
}

/**
 * A row of links, one of which is selected. It is left out if there is only one option.
 * @param {string} label
 * @param {{text: string, href: string, isChosen: boolean}[]} options
 */
export function choices(label, options) {
    const links = options.map(({ text, href, isChosen }) =>
        h("a", { href, "aria-current": String(isChosen) }, name(text)));
    const group = { class: "choices", role: "group", "aria-label": label, "data-key": label };
    return options.length > 1 ? h("div", group, ...links) : "";
}

/**
 * What is typed here becomes the address's `search`.
 * @param {import("./address.js").Address} address
 * @param {string} label
 */
export function searchBox(address, label) {
    return h("input", {
        type: "search", name: "search", value: address.text("search"), placeholder: label, "aria-label": label,
        "data-key": label, maxlength: 128, autocomplete: "off", autocapitalize: "off", spellcheck: "false",
    });
}

/**
 * A list of labelled values. Entries with an empty value are left out.
 * @param {string} classes
 * @param {[string, ...Content[]][]} entries
 */
export function facts(classes, entries) {
    return h("dl", { class: classes }, ...entries.filter(([, value]) => value).map(([label, ...value]) =>
        h("div", {}, h("dt", {}, label), h("dd", {}, ...value))));
}

/**
 * A bar that shows a fraction. Screen readers skip it, since the figure beside it says the same.
 * @param {number} fraction
 * @param {number} [mark] Another fraction to compare it with.
 */
export function meter(fraction, mark) {
    const along = (/** @type {number} */ part) => `${(100 * Math.max(0, Math.min(1, part || 0))).toFixed(2)}%`;
    return svgElement("svg", { class: "meter", "aria-hidden": "true" },
        svgElement("rect", { class: "track", y: 3, height: 8, rx: 2, width: "100%" }),
        svgElement("rect", { class: "fill", y: 3, height: 8, rx: 2, width: along(fraction) }),
        mark === undefined ? "" : svgElement("line", { x1: along(mark), x2: along(mark), y1: 0, y2: 14 }));
}

/**
 * The first column is the header of each row.
 * @template Row
 * @param {string} label
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 */
export function table(label, columns, rows, keyOf) {
    const used = columns
        .map(({ heading, cell, classes = "" }) => ({ heading, classes, cells: rows.map(cell) }))
        .filter(({ cells }) => cells.some(Boolean));
    const headings = used.map(({ heading, classes }) =>
        (heading ? h("th", { scope: "col", class: classes }, heading) : h("td", { class: classes })));
    const cellsOf = (/** @type {number} */ index) => used.map(({ classes, cells }, place) =>
        (place === 0
            ? h("th", { scope: "row", class: classes }, cells[index])
            : h("td", { class: classes }, cells[index])));
    const lines = rows.map((row, index) => h("tr", { "data-key": keyOf(row) }, ...cellsOf(index)));
    const parts = [h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...lines)];
    return rows.length > 0 ? h("div", { class: "scrolls" }, h("table", { "aria-label": label }, ...parts)) : "";
}

/** @typedef {{size: Api.Resources, capacity?: Api.Resources, on_nodes?: boolean}} Sized */

/**
 * An amount of 0 is left blank, unless the row's capacity shows that it is used up.
 * @param {Exclude<keyof Api.Resources, "named">} resource
 * @param {(amount: string) => string} format
 * @returns {(row: Sized) => string}
 */
function resourceCell(resource, format) {
    return ({ size, capacity }) => format(size[resource]) || (capacity && Number(capacity[resource]) > 0 ? "0" : "");
}

/**
 * A slot on nodes that has no number of them may be spread over any.
 * @param {Sized} row
 */
function nodesCell(row) {
    return row.on_nodes ? countUnlessZero(row.size.nodes) || "any" : resourceCell("nodes", countUnlessZero)(row);
}

/**
 * @param {string} classes For the column of cores.
 * @returns {Column<Sized>[]}
 */
export function sizeColumns(classes) {
    return [
        { heading: "Cores", classes: `number ${classes}`, cell: resourceCell("cores", countUnlessZero) },
        { heading: "GPUs", classes: "number secondary", cell: resourceCell("gpus", countUnlessZero) },
        { heading: "Memory", classes: "number optional", cell: resourceCell("memory_mib", memory) },
        { heading: "Nodes", classes: "number optional", cell: nodesCell },
        { heading: "Resources", classes: "secondary words", cell: ({ size }) => namedAmounts(size.named) },
    ];
}

/**
 * Returns the domain to show, and links to the others. Unless the address names one, it is the first partition's.
 * @param {ViewContext} context
 */
export async function chooseDomain({ address, call, status }) {
    const names = (await call("ListDomains", {})).domains.map((domain) => domain.name);
    const domain = address.text("domain") || [...status.partitions.map((partition) => partition.domain), ...names][0];
    const options = names.map((text) => ({ text, href: address.with({ domain: text }), isChosen: text === domain }));
    return { domain, domainChoices: choices("Domain", options) };
}

/** @param {ViewContext} context */
export function partitionChoices({ address, status }) {
    const options = ["", ...status.partitions.map((partition) => partition.name)].map((partition) => ({
        text: partition || "All",
        href: address.with({ partition, rows: "" }),
        isChosen: partition === address.text("partition"),
    }));
    return status.partitions.length > 1 ? choices("Partition", options) : "";
}
