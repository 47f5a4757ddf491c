/* The share tree, a level at a time: what each node is entitled to, what it got, and its value. */

import { formatTime, htmlElement as h, lineChart } from "./charts.js";
import {
    card, choices, chooseDomain, emptyState, heading, link, meter, name, note, searchBox, table,
} from "./components.js";
import { coreHours, count, countUnlessZero, duration, HOUR, percent } from "./format.js";
import { chart } from "./patch.js";

/**
 * @typedef {import("./components.js").ViewContext} ViewContext
 * @typedef {import("./address.js").Address} Address
 * @typedef {(project: string) => Promise<Api.GetShareHistoryResponse>} LevelSource
 * @typedef {(node: Api.ShareHistory) => import("./chart_lines.js").Point[]} PointSource
 *
 * @typedef {object} Row
 * @property {Api.ShareHistory} node
 * @property {number} depth
 * @property {number} hidden How many children of an open node are not shown.
 */

const LINES_MAX = 8;
const OPEN_MAX = 12;
const NESTED_ROWS_MAX = 10;

/** @param {Address} address */
function openProjects(address) {
    return address.query.getAll("open").slice(-OPEN_MAX);
}

/**
 * @param {Address} address
 * @param {string} project
 */
function levelAddress(address, project) {
    return address.with({ project, open: [], search: "" });
}

/**
 * The rows of some siblings. The row of an open node is followed by those of its children.
 * @param {Api.ShareHistory[]} nodes
 * @param {number} depth
 * @param {string[]} open
 * @param {LevelSource} levelOf
 * @returns {Promise<Row[]>}
 */
async function rowsOf(nodes, depth, open, levelOf) {
    const branches = nodes.map(async (node) => {
        if (node.user || !open.includes(node.project)) {
            return [{ node, depth, hidden: 0 }];
        }
        const level = await levelOf(node.project);
        const shown = level.nodes.slice(0, NESTED_ROWS_MAX);
        const hidden = level.nodes.length - shown.length + Number(level.omitted_nodes);
        return [{ node, depth, hidden }, ...await rowsOf(shown, depth + 1, open, levelOf)];
    });
    return (await Promise.all(branches)).flat();
}

/**
 * @param {Address} address
 * @param {Row} row
 */
function treeCell(address, { node, depth, hidden }) {
    const indents = Array.from({ length: depth }, () => h("span", { class: "indent" }));
    if (node.user) {
        return h("div", { class: "branch" }, ...indents, h("span", { class: "leaf" }), name(node.user));
    }
    const others = openProjects(address).filter((project) => project !== node.project);
    const isOpen = others.length < openProjects(address).length;
    const toggle = h("a", {
        class: "toggle",
        href: address.with({ open: isOpen ? others : [...others, node.project] }),
        "aria-expanded": String(isOpen),
        "aria-label": `What is beneath ${node.project}`,
    });
    return h("div", { class: "branch" }, ...indents, toggle,
        link(levelAddress(address, node.project), name(node.project)),
        hidden > 0 ? h("small", { class: "muted secondary" }, `${count(hidden)} more inside`) : "");
}

/** @param {Api.ShareHistory} node */
function fullIn({ full_recovery_in: seconds, rate_holds_for: horizon }) {
    if (Number(seconds) < 0) {
        return Number(horizon) > 0 ? `over ${duration(horizon, 2)}` : "never";
    }
    return Number(seconds) === 0 ? "full" : duration(seconds, 2);
}

/**
 * @param {Address} address
 * @param {string} policy
 * @param {number} scale The share that fills a bar.
 * @returns {import("./components.js").Column<Row>[]}
 */
function treeColumns(address, policy, scale) {
    /** @type {import("./components.js").Column<Row>[]} */
    const standing = policy === "recovery" ? [
        { heading: "Value", classes: "number optional", cell: ({ node }) =>
            count(node.values[node.values.length - 1]) },
        { heading: "Full in", classes: "number secondary", cell: ({ node }) => fullIn(node) },
    ] : [
        { heading: "F", classes: "number secondary", cell: ({ node }) => node.factor.toFixed(6) },
    ];
    const used = (/** @type {Row} */ { node }) => node.daily_usage.reduce((sum, usage) => sum + BigInt(usage), 0n);
    return [
        { heading: "Project/user", cell: (row) => treeCell(address, row) },
        { heading: "Entitled", classes: "number", cell: ({ node }) => percent(node.target_share) },
        { heading: "Delivered", classes: "number", cell: ({ node }) => percent(node.delivered_share) },
        { heading: "", classes: "gauge", cell: ({ node }) =>
            meter(node.delivered_share / scale, node.target_share / scale) },
        { heading: "Core-hours", classes: "number optional", cell: (row) => coreHours(String(used(row))) },
        { heading: "Rank", classes: "number secondary", cell: ({ node }) => count(node.rank) },
        ...standing,
        { heading: "Running", classes: "number optional", cell: ({ node }) => countUnlessZero(node.running_jobs) },
        { heading: "Pending", classes: "number optional", cell: ({ node }) => countUnlessZero(node.pending_jobs) },
    ];
}

/**
 * @param {Api.GetShareHistoryResponse} level
 * @param {PointSource} pointsOf
 */
function seriesOf(level, pointsOf) {
    return level.nodes.slice(0, LINES_MAX).map((node) => ({ name: node.user || node.project, points: pointsOf(node) }));
}

/**
 * Where the charts begin: at the first usage, so that a new site's charts are not mostly blank.
 * @param {Api.GetShareHistoryResponse} level
 */
function firstBusyTime({ day_times, daily_usage, nodes, maximum }) {
    const beganFull = nodes.every((node) => node.values[0] === maximum);
    const day = daily_usage.findIndex((usage) => Number(usage) > 0);
    return Number(day_times[beganFull && day > 0 ? day : 0]);
}

/** @param {Api.GetShareHistoryResponse} level */
function dailyCard(level) {
    const today = level.day_times.length - 1;
    /** @type {PointSource} */
    const pointsOf = (node) => [...level.day_times, level.time].map((time, index) => {
        const day = Math.min(index, today);
        const total = Number(level.daily_usage[day]);
        return [Number(time), total > 0 ? (100 * Number(node.daily_usage[day])) / total : null];
    });
    return card("daily", ["Delivered share by day"], chart(lineChart, {
        title: "Each one's part of what the siblings used, by day",
        empty: "Nothing was used in these days.",
        timeZone: level.time_zone,
        from: firstBusyTime(level),
        unit: "%",
        formatTime: (time) => formatTime(time, level.time_zone).slice(0, 10),
        series: seriesOf(level, pointsOf),
    }));
}

/**
 * Values differ only in their last digits, so they are drawn from the maximum down.
 * @param {Api.GetShareHistoryResponse} level
 */
function valuesCard(level) {
    /** @type {PointSource} */
    const pointsOf = (node) => level.value_times.map((time, index) =>
        [Number(time), Number(BigInt(node.values[index]) - BigInt(level.maximum)) / HOUR]);
    const isIdle = level.nodes.every((node) => node.values.every((value) => value === level.maximum));
    const meaning = level.policy === "recovery" ? "0 is full, and the highest goes first" : "Not used for ranking here";
    return card("values", ["Values", note(meaning)], chart(lineChart, {
        title: "Fairshare values over time, less the maximum",
        empty: "Every value has been full in these days.",
        timeZone: level.time_zone,
        from: firstBusyTime(level),
        unit: "core-hours",
        series: isIdle ? [] : seriesOf(level, pointsOf),
    }));
}

/**
 * @param {Address} address
 * @param {Api.GetShareHistoryResponse} level
 */
function breadcrumbs(address, { parents }) {
    const project = address.text("project");
    const steps = ["", ...parents].flatMap((parent) =>
        [link(levelAddress(address, parent), name(parent) || "All projects"), " / "]);
    return project && h("p", { class: "trail", "data-key": "trail" }, ...steps, h("b", {}, name(project)));
}

/**
 * @param {Address} address
 * @param {Api.GetShareHistoryResponse} level
 * @param {Row[]} rows
 */
function levelCards(address, level, rows) {
    const omitted = Number(level.omitted_nodes);
    const absence = address.text("search") ? "No name at this level matches." : "There is nobody here to show.";
    const scale = Math.max(...rows.flatMap(({ node }) => [node.target_share, node.delivered_share]));
    const tree = card("tree", ["Delivered against entitled", note(`Ranked by ${level.policy}`)],
        table("The share tree", treeColumns(address, level.policy, scale), rows,
            ({ node }) => `${node.project}\n${node.user}`),
        note(rows.length === 0 ? absence : "Shares are among siblings. The bar is the delivered share, and the mark " +
            "the entitled one. Choose a project to chart what is beneath it."),
        omitted > 0 ? note(`${count(omitted)} more have used less. Search to find one.`) : "");
    return rows.length === 0 ? [tree] : [
        h("div", { class: "halves", "data-key": "charts" }, dailyCard(level), valuesCard(level)),
        level.nodes.length > LINES_MAX ? note(`The charts show the ${LINES_MAX} that have used most.`) : "",
        tree,
    ];
}

/** @param {ViewContext} context */
export async function sharesView(context) {
    const { address, call, status } = context;
    const { domain, domainChoices } = await chooseDomain(context);
    if (Number(status.projects) === 0) {
        return [heading("Shares"), emptyState("There are no projects yet",
            "An administrator adds one with ", h("code", {}, "fsctl project add"), ".")];
    }
    const days = address.count("days", 31) || 7;
    const search = address.text("search").trim();
    const level = await call("GetShareHistory", { domain, days, search, project: address.text("project") });
    const rows = await rowsOf(level.nodes, 0, openProjects(address), (project) =>
        call("GetShareHistory", { domain, days, project }));
    const periods = [2, 7, 31].map((length) =>
        ({ text: `${length}d`, href: address.with({ days: length }), isChosen: length === days }));
    return [
        heading("Shares", searchBox(address, "Search this level by name"), domainChoices,
            choices("Days shown", periods)),
        breadcrumbs(address, level),
        ...levelCards(address, level, rows),
    ];
}
