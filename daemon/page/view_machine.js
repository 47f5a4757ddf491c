/* Each partition as a chart of cores against time, and then the clusters' licences and nodes. */

import { addressOf, jobAddress } from "./address.js";
import { blockChart, htmlElement as h } from "./charts.js";
import {
    badge, choices, emptyState, facts, heading, link, name, note, partitionChoices, table, warnings,
} from "./components.js";
import { count, countOf, DAY, duration, hostList, HOUR, instant, roughSpan, word } from "./format.js";
import { clusterCards, nodesCard, partitionUse } from "./machine_resources.js";
import { chart } from "./patch.js";

/** @typedef {import("./components.js").ViewContext} ViewContext */

const CHARTS_MAX = 6;
const ROWS_OF_A_KIND_MAX = 6;
const CHOSEN_HOURS = [6, 24, 72, 168];
const FITTED_HOURS = [1, 3, 6, 12, 24, 36, 48, 72, 120, 168];

/**
 * The shortest round span that holds every job, and the bookings that follow soon after.
 * @param {Api.GetTimelineResponse} timeline
 */
function fittedSpan({ blocks, time }) {
    const waitFor = (/** @type {string} */ later) => Number(later) - Number(time);
    const jobs = blocks.filter((block) => block.kind !== "BLOCK_KIND_BOOKING");
    const busy = jobs.length > 0 ? Math.max(...jobs.map((job) => waitFor(job.end_time))) : DAY;
    const near = blocks.filter((block) => waitFor(block.start_time) < 2 * busy);
    const needed = Math.max(busy, ...near.map((block) => Math.min(waitFor(block.end_time), 2 * busy)));
    return (FITTED_HOURS.find((hours) => hours * HOUR >= needed) || 168) * HOUR;
}

/** @param {Api.Block} block */
function labelOf(block) {
    if (block.kind === "BLOCK_KIND_BOOKING") {
        return block.project ? `For ${block.project}` : "Downtime";
    }
    return block.id || countOf(block.jobs, "job");
}

/** @param {Api.Block} block */
function nodesOf({ nodes, node_count }) {
    return hostList(nodes) || (Number(node_count) > 0 ? countOf(node_count, "node") : "");
}

/**
 * @param {ViewContext} context
 * @param {string} partition
 * @param {Api.Block} block
 * @returns {import("./chart_blocks.js").Block[]}
 */
function toChartBlocks({ status }, partition, block) {
    const details = [
        { name: "Cores in all", value: block.bands.length > 1 ? count(block.cores) : "" },
        { name: "User", value: block.user },
        { name: "Project", value: block.project },
        { name: "Partition", value: block.partition },
        { name: "On", value: nodesOf(block) },
        { name: "Reason", value: block.reason },
        { name: "State", value: block.offered ? "about to start" : "" },
    ];
    return block.bands.map((band) => ({
        kind: word(block.kind),
        label: labelOf(block),
        start: Number(block.start_time),
        end: Number(block.end_time),
        low: Number(band.first_core),
        height: Number(band.cores),
        details: details.filter(({ value }) => value),
        href: block.id && jobAddress(status, { id: block.id, partition }),
    }));
}

/**
 * @param {ViewContext} context
 * @param {Api.GetTimelineResponse} timeline
 */
function timelineChart(context, timeline) {
    const [from, cores, low] = [timeline.time, timeline.cores, timeline.available_cores].map(Number);
    const span = context.address.count("hours", 24 * 366) * HOUR || fittedSpan(timeline);
    const height = cores - low;
    const down = { kind: "unavailable", label: "Down or drained", start: from, end: Infinity, low, height };
    const blocks = timeline.blocks.flatMap((block) => toChartBlocks(context, timeline.partition, block));
    return chart(blockChart, {
        title: `The cores of ${timeline.partition} against time`,
        empty: `Nothing runs, or is planned for the next ${duration(span)}.`,
        timeZone: "UTC", from, to: from + span, cores,
        blocks: height > 0 ? [down, ...blocks] : blocks,
    });
}

/**
 * @param {ViewContext} context
 * @param {Api.GetTimelineResponse} timeline
 */
function plannedTable({ status }, { blocks, partition, time, omitted_jobs }) {
    const inOrder = [...blocks].sort((a, b) => Number(a.start_time) - Number(b.start_time));
    const kinds = ["reserved", "booking"].map((wanted) => inOrder.filter(({ kind }) => word(kind) === wanted));
    const planned = kinds.flatMap((ofKind) => ofKind.slice(0, ROWS_OF_A_KIND_MAX));
    const omitted = kinds.flat().length - planned.length + Number(omitted_jobs);
    /** @type {import("./components.js").Column<Api.Block>[]} */
    const columns = [
        { heading: "Planned", cell: (block) =>
            (block.id ? link(jobAddress(status, { id: block.id, partition }), name(block.id)) : name(labelOf(block))) },
        { heading: "User", classes: "secondary", cell: (block) => name(block.user) },
        { heading: "Partition", classes: "secondary", cell: (block) => name(block.partition) },
        { heading: "Kind", cell: (block) => badge(block.kind) },
        { heading: "Cores", classes: "number secondary", cell: (block) => count(block.cores) },
        { heading: "On", classes: "secondary wraps", cell: nodesOf },
        { heading: "Starts", cell: ({ start_time }) =>
            (Number(start_time) > Number(time) ? `in ${roughSpan(time, start_time)}` : "has begun") },
        { heading: "From", classes: "optional", cell: (block) => instant(block.start_time) },
        { heading: "Until", classes: "optional", cell: (block) => instant(block.end_time) },
        { heading: "Reason", classes: "secondary muted wraps", cell: (block) => block.reason },
    ];
    return [
        table(`Reserved and booked in ${partition}`, columns, planned, (block) => block.id),
        omitted > 0 ? note(`Not listed: ${count(omitted)} more.`) : "",
    ];
}

/**
 * @param {ViewContext} context
 * @param {Api.Partition} partition
 * @param {Api.NodeGroup[]} groups
 * @param {boolean} hasChart
 */
async function partitionCard(context, partition, groups, hasChart) {
    const chosen = { partition: partition.name };
    const timeline = hasChart && await context.call("GetTimeline", chosen);
    const limit = Number(partition.max_time) > 0 ? `, up to ${duration(partition.max_time)}` : "";
    const tier = partition.tier !== 0 ? `, tier ${partition.tier}` : "";
    const figures = facts("figures", [
        ...partitionUse(partition, groups),
        ["Running", count(partition.running_jobs)],
        ["Pending", link(addressOf("queue", chosen), count(partition.pending_jobs))],
    ]);
    const title = h("div", { class: "partition" },
        h("div", {}, h("h2", {}, name(partition.name)), note(`Policy ${partition.policy}${tier}${limit}`)), figures);
    const content = timeline
        ? [timelineChart(context, timeline), ...plannedTable(context, timeline)]
        : [link(context.address.with(chosen), "Show the chart of ", name(partition.name))];
    return h("section", { class: "card", "data-key": partition.name }, title, ...content);
}

/** @param {ViewContext} context */
export async function machineView(context) {
    const { address, call, status } = context;
    const chosen = address.text("partition");
    const partitions = status.partitions.filter((partition) => !chosen || partition.name === chosen);
    const spans = [0, ...CHOSEN_HOURS].map((hours) => ({
        text: hours ? duration(hours * HOUR) : "Fit",
        href: address.with({ hours }),
        isChosen: hours === Number(address.text("hours")),
    }));
    const head = heading("Machine", partitionChoices(context),
        partitions.length > 0 ? choices("Time shown", spans) : "");
    const [{ clusters }, { groups }] = await Promise.all([
        call("ListClusters", {}),
        partitions.some((partition) => partition.has_nodes) ? call("ListNodes", { partition: chosen }) : { groups: [] },
    ]);
    const cards = await Promise.all(partitions.map((partition, index) =>
        partitionCard(context, partition, groups, index < CHARTS_MAX)));
    const ending = cards.length > 0
        ? note("Charts begin now. Jobs are drawn to their time limits, and may end sooner. Choose one to open it.")
        : emptyState(chosen ? "There is no such partition" : "There are no partitions yet",
            "An administrator adds one with ", h("code", {}, "fsctl partition add"), ".");
    return [head, ...warnings(status.warnings), ...cards, ending,
        ...clusterCards(clusters, partitions), nodesCard(context, groups)];
}
