/* The pending jobs in order. The daemon searches and cuts the list, so its length does not matter. */

import { addressOf, jobAddress } from "./address.js";
import { RequestError } from "./api.js";
import { formatNumber, htmlElement as h } from "./charts.js";
import {
    badge, card, choices, emptyState, heading, link, name, note, partitionChoices, searchBox, sizeColumns, table,
    warnings,
} from "./components.js";
import {
    count, countOf, duration, expectedStart, plannedNodes, roughSpan, startRange, unlessDefault,
} from "./format.js";

/** @typedef {import("./components.js").ViewContext} ViewContext */

const ROWS = 50;
const ROWS_AMONG_OTHERS = 20;
const ROWS_MAX = 1000;
const NODES_MAX = 3;

/** @param {Api.QueuedJob} job */
function remarksOn(job) {
    const marks = [job.expedited && "expedited", job.overdue && "overdue", job.exhausted && "exhausted"];
    return [job.reason_text, ...marks].filter(Boolean).join("; ");
}

/**
 * @param {Api.GetStatusResponse} status
 * @param {string} now
 * @returns {import("./components.js").Column<Api.QueuedJob>[]}
 */
export function queueColumns(status, now) {
    return [
        { heading: "Job", cell: (job) => link(jobAddress(status, job), name(job.id)) },
        { heading: "Place", classes: "number secondary", cell: (job) => count(job.position) },
        { heading: "Project", classes: "secondary", cell: (job) => name(job.project) },
        { heading: "User", cell: (job) => name(job.user) },
        { heading: "Class", classes: "optional", cell: (job) => name(unlessDefault(job.job_class)) },
        ...sizeColumns("secondary"),
        { heading: "Limit", classes: "number secondary", cell: (job) => duration(job.time_limit) },
        { heading: "Net", classes: "number optional", cell: (job) =>
            (job.appraised ? formatNumber(job.net_lost_value) : "") },
        { heading: "Action", cell: (job) => badge(job.action) },
        { heading: "On", classes: "optional wraps", cell: (job) => plannedNodes(job, NODES_MAX) },
        { heading: "Forecast", cell: (job) => expectedStart(job, now) },
        { heading: "Range", classes: "optional muted", cell: (job) => startRange(job, now) },
        { heading: "Reason", classes: "optional muted wraps", cell: remarksOn },
    ];
}

/**
 * @param {ViewContext} context
 * @param {Api.Partition} partition
 * @param {Api.ListQueueResponse} queue With one job more than is shown, if there are more.
 * @param {number} rows
 */
function partitionCard({ address, status }, partition, queue, rows) {
    const jobs = queue.jobs.filter((job) => job.partition === partition.name);
    const shown = jobs.slice(0, rows);
    const total = countOf(partition.pending_jobs, "pending job");
    const summary = shown.length < Number(partition.pending_jobs) ? `${count(shown.length)} of ${total}` : total;
    const further = address.with({
        partition: status.partitions.length > 1 ? partition.name : "",
        rows: Math.min(ROWS_MAX, 5 * rows),
    });
    const more = rows < ROWS_MAX ? link(further, "Show more") : "Search to find jobs that are further back.";
    const outlook = Number(queue.forecast_time) === 0 ? ". The forecast is being made…" : "";
    return jobs.length === 0 ? "" : card(partition.name, [name(partition.name), note(summary, outlook)],
        table(`The queue of ${partition.name}`, queueColumns(status, queue.time), shown, (job) => job.id),
        jobs.length > rows ? note(more) : "");
}

/** @param {Api.ListQueueResponse} queue */
function forecastNote({ time, forecast_time, forecast_horizon }) {
    const isCutShort = Number(forecast_horizon) > Number(time);
    const reach = isCutShort ? `, and looked only ${roughSpan(time, forecast_horizon)} ahead` : "";
    return note("Open a job to see why it waits. ", Number(forecast_time) === 0 ? "" :
        `The forecast is ${roughSpan(forecast_time, time)} old${reach}. ` +
        "The range is the wait in four cases of five.");
}

/**
 * @param {ViewContext} context
 * @param {Api.ListQueueResponse} queue
 */
function noJobs({ address, status }, queue) {
    const id = address.text("search").trim();
    if (id) {
        const clusters = status.clusters.length > 1 ? status.clusters.map((cluster) => cluster.name) : [""];
        const links = clusters.flatMap((cluster, index) => [index > 0 ? " or " : "",
            link(addressOf("job", { id, cluster }), "look up job ", name(id), cluster && " on ", name(cluster))]);
        return emptyState("No pending job matches", "If it has started or ended, ", ...links, ".");
    }
    return Number(queue.pending_jobs) > 0
        ? emptyState("No pending job to show", `The whole queue has ${countOf(queue.pending_jobs, "job")}.`)
        : emptyState("The queue is empty", "No job is waiting to start.");
}

/**
 * @param {ViewContext} context
 * @param {Api.ListQueueResponse} queue
 * @param {number} rows
 */
function queueContent(context, queue, rows) {
    const { address, caller, status } = context;
    const users = [...new Set(["", caller, address.text("user")])].map((user) => ({
        text: user === caller ? "Mine" : user || "All users",
        href: address.with({ user }),
        isChosen: user === address.text("user"),
    }));
    const found = Math.min(queue.jobs.length, rows);
    return [
        heading("Queue", searchBox(address, "Search by job, user or project"), choices("Whose jobs", users),
            partitionChoices(context)),
        h("div", { class: "visually-hidden", role: "status", "data-key": "found" },
            address.text("search") && `${queue.jobs.length > rows ? "Over " : ""}${countOf(found, "job")} found`),
        ...warnings(queue.warnings),
        ...status.partitions.map((partition) => partitionCard(context, partition, queue, rows)),
        queue.jobs.length > 0 ? forecastNote(queue) : noJobs(context, queue),
    ];
}

/**
 * The daemon answers 404 for a user who is in no project. If that is the caller, "Mine" is shown as empty.
 * @param {ViewContext} context
 * @param {Api.ListQueueRequest} request
 * @returns {Promise<Api.ListQueueResponse>}
 */
async function listQueue({ call, caller }, request) {
    try {
        return await call("ListQueue", request);
    } catch (error) {
        if (error instanceof RequestError && error.status === 404 && request.user === caller) {
            return { ...await call("ListQueue", { partition: request.partition, limit: 1 }), jobs: [] };
        }
        throw error;
    }
}

/** @param {ViewContext} context */
export async function queueView(context) {
    const { address, status } = context;
    const partition = address.text("partition");
    const isAlone = partition !== "" || status.partitions.length === 1;
    const rows = isAlone ? address.count("rows", ROWS_MAX) || ROWS : ROWS_AMONG_OTHERS;
    const search = address.text("search").trim();
    const request = { partition, search, user: address.text("user"), limit: rows + 1, page_size: 10000 };

    const queue = await context.withPreview(listQueue(context, { ...request, with_forecast: true }),
        async () => queueContent(context, await listQueue(context, request), rows));
    return queueContent(context, queue, rows);
}
