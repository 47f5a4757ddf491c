/* The pieces that views are made of. */

import { svgElement } from "./chart_elements.js";
import { htmlElement as h } from "./charts.js";
import { countUnlessZero, memory, sentence, word } from "./words.js";

/**
 * @typedef {Node | string} Content An empty string stands for nothing.
 *
 * @typedef {object} Visit What a view is given, each time that it is made.
 * @property {import("./address.js").Address} address
 * @property {import("./api.js").Call} call
 * @property {Api.GetStatusResponse} status
 * @property {string} caller
 * @property {<T>(answer: Promise<T>, preview: () => Promise<Content[]>) => Promise<T>} meanwhile
 *     Waits for an answer. If it is slow and this is no refresh, the preview is shown until then.
 */

/**
 * @template Row
 * @typedef {object} Column One with nothing in it is left out.
 * @property {string} heading
 * @property {(row: Row) => Content} cell
 * @property {string} [look] Classes. Tablets leave out "optional" columns, and phones "secondary" too.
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

/** @param {string} value Of an enum. */
export function badge(value) {
    return h("span", { class: `badge ${word(value)}` }, word(value));
}

/**
 * The head of a view.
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
 * Stands where there is nothing to show.
 * @param {string} title
 * @param {Content[]} content
 */
export function nothing(title, ...content) {
    return h("section", { class: "card nothing" }, h("h2", {}, title), h("p", {}, ...content));
}

/** @param {string[]} messages */
export function warnings(messages) {
    return messages.map((message) => h("p", { class: "warning" }, sentence(message)));
}

/**
 * Links of which one is chosen. A single one is no choice, and is left out.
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
 * Labelled values. Empty ones are left out.
 * @param {string} look
 * @param {[string, ...Content[]][]} entries
 */
export function facts(look, entries) {
    return h("dl", { class: look }, ...entries.filter(([, value]) => value).map(([label, ...value]) =>
        h("div", {}, h("dt", {}, label), h("dd", {}, ...value))));
}

/**
 * A bar beside a figure that says the same, so screen readers skip it.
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
 * The first column names the row.
 * @template Row
 * @param {string} label
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 */
export function table(label, columns, rows, keyOf) {
    const used = columns
        .map(({ heading, cell, look = "" }) => ({ heading, look, cells: rows.map(cell) }))
        .filter(({ cells }) => cells.some(Boolean));
    const headings = used.map(({ heading, look }) =>
        (heading ? h("th", { scope: "col", class: look }, heading) : h("td", { class: look })));
    const cellsOf = (/** @type {number} */ index) => used.map(({ look, cells }, place) =>
        (place === 0 ? h("th", { scope: "row", class: look }, cells[index]) : h("td", { class: look }, cells[index])));
    const lines = rows.map((row, index) => h("tr", { "data-key": keyOf(row) }, ...cellsOf(index)));
    const parts = [h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...lines)];
    return rows.length > 0 ? h("div", { class: "scrolls" }, h("table", { "aria-label": label }, ...parts)) : "";
}

/** @typedef {{size: Api.Resources, capacity?: Api.Resources}} Sized */

/**
 * An amount of 0 is left blank, unless the row's capacity shows that it is used up.
 * @param {keyof Api.Resources} resource
 * @param {(amount: string) => string} format
 * @returns {(row: Sized) => string}
 */
function amountOf(resource, format) {
    return ({ size, capacity }) => format(size[resource]) || (capacity && Number(capacity[resource]) > 0 ? "0" : "");
}

/**
 * @param {string} look Of the cores.
 * @returns {Column<Sized>[]}
 */
export function sizeColumns(look) {
    return [
        { heading: "Cores", look: `number ${look}`, cell: amountOf("cores", countUnlessZero) },
        { heading: "GPUs", look: "number secondary", cell: amountOf("gpus", countUnlessZero) },
        { heading: "Memory", look: "number optional", cell: amountOf("memory_mib", memory) },
        { heading: "Nodes", look: "number optional", cell: amountOf("nodes", countUnlessZero) },
    ];
}

/**
 * The domain that the address names, or else the first partition's; and the links to the others.
 * @param {Visit} visit
 */
export async function chooseDomain({ address, call, status }) {
    const names = (await call("ListDomains", {})).domains.map((domain) => domain.name);
    const domain = address.text("domain") || [...status.partitions.map((partition) => partition.domain), ...names][0];
    const options = names.map((text) => ({ text, href: address.with({ domain: text }), isChosen: text === domain }));
    return { domain, domainChoices: choices("Domain", options) };
}

/** @param {Visit} visit */
export function partitionChoices({ address, status }) {
    const options = ["", ...status.partitions.map((partition) => partition.name)].map((partition) => ({
        text: partition || "All",
        href: address.with({ partition, rows: "" }),
        isChosen: partition === address.text("partition"),
    }));
    return status.partitions.length > 1 ? choices("Partition", options) : "";
}
