/* One job: why it waits, or what has become of it. */

import { addressOf, jobAddress, projectAddress } from "./address.js";
import { htmlElement as h } from "./charts.js";
import { badge, card, facts, heading, link, meter, name, note, table } from "./components.js";
import {
    coreHours, count, countUnlessZero, duration, expectedStart, hostList, instant, memory, namedAmounts, plannedNodes,
    roughSpan, startRange, unlessDefault,
} from "./format.js";

/** @typedef {import("./components.js").ViewContext} ViewContext */

const NODES_MAX = 16;

/** @type {Record<Api.OrderKey, string>} */
const CAUSES = {
    ORDER_KEY_UNSPECIFIED: "Other causes",
    ORDER_KEY_EXPEDITED: "Expedited",
    ORDER_KEY_LENGTH: "Shorter or smaller",
    ORDER_KEY_ALLOCATION: "Allocation left",
    ORDER_KEY_TIER: "Higher tier",
    ORDER_KEY_MAX_WAIT: "Overdue",
    ORDER_KEY_VALUE: "Larger value",
    ORDER_KEY_SHARE: "Less used for its share",
    ORDER_KEY_NET_LOST_VALUE: "Lower net lost value",
    ORDER_KEY_PRIORITY: "Higher priority",
    ORDER_KEY_SUBMISSION: "Submitted earlier",
    ORDER_KEY_NO_SHARES: "This job's owner has 0 shares",
    ORDER_KEY_PARTITION_TIER: "Partition of a higher tier",
    ORDER_KEY_PARTITION_TURN: "Another partition's turn",
};

/** @param {string} time */
function when(time) {
    return Number(time) === 0 ? "" : `${instant(time)} UTC`;
}

/**
 * @param {Api.Constraints} [constraints]
 * @returns {[string, string][]}
 */
function constraintFacts(constraints) {
    return !constraints ? [] : [
        ["Features", constraints.features.join(", ")],
        ["Whole nodes", constraints.exclusive ? "yes" : ""],
        ["Only on", hostList(constraints.nodes)],
        ["Not on", hostList(constraints.excluded_nodes)],
    ];
}

/**
 * A job that waits for another run is not on the nodes of its last one.
 * @param {Api.Job} job
 * @param {Api.QueuedJob} [queued]
 * @returns {[string, string]}
 */
function nodesFact({ runs, state }, queued) {
    if (state === "JOB_STATE_PENDING") {
        return ["Planned on", queued ? plannedNodes(queued, NODES_MAX) : ""];
    }
    return ["On", runs.length > 0 ? hostList(runs[runs.length - 1].nodes) : ""];
}

/**
 * @param {ViewContext} context
 * @param {Api.Job} job
 * @param {Api.QueuedJob} [queued]
 */
function detailsCard({ status }, job, queued) {
    return card("details", ["Details"], facts("details", [
        ["User", link(addressOf("queue", { user: job.user }), name(job.user))],
        ["Project", link(projectAddress(status, job), name(job.project))],
        ["Partition", link(addressOf("machine", { partition: job.partition }), name(job.partition))],
        ["Class", name(unlessDefault(job.job_class))],
        ["Cores", count(job.size.cores)],
        ["GPUs", countUnlessZero(job.size.gpus)],
        ["Memory", memory(job.size.memory_mib)],
        ["Nodes", countUnlessZero(job.size.nodes)],
        ["Resources", namedAmounts(job.size.named)],
        ...constraintFacts(job.constraints),
        nodesFact(job, queued),
        ["Time limit", duration(job.time_limit)],
        ["Priority", String(job.priority)],
        ["Value", job.value],
        ["Submitted", when(job.submit_time)],
        ["Not before", when(job.not_before)],
        ["Started", job.runs.length > 0 ? when(job.runs[job.runs.length - 1].start_time) : ""],
        ["Ended", when(job.end_time)],
    ]));
}

/** @param {Api.Explanation} explanation */
function jobsAheadCard({ leads, partition_leads, blocked_ahead }) {
    const rows = leads.map(({ key, jobs, rival }) =>
        ({ cause: CAUSES[key], whose: rival ? rival.user || rival.project : "", jobs: Number(jobs) }));
    if (rows.length > 0 && Number(blocked_ahead) > 0) {
        rows.push({ cause: "Blocked, and in nobody's way", whose: "", jobs: Number(blocked_ahead) });
    }
    rows.push(...partition_leads.map(({ key, jobs, partition }) =>
        ({ cause: CAUSES[key], whose: `partition ${partition}`, jobs: Number(jobs) })));
    const most = Math.max(...rows.map((row) => row.jobs));
    return rows.length === 0 ? "" : card("leads", ["The jobs ahead of it"], table("The jobs ahead, by cause", [
        { heading: "Cause", classes: "wraps", cell: (row) => row.cause },
        { heading: "Whose", cell: (row) => name(row.whose) },
        { heading: "Jobs", classes: "number", cell: (row) => count(row.jobs) },
        { heading: "", classes: "gauge secondary", cell: (row) => meter(row.jobs / most) },
    ], rows, (row) => row.cause + row.whose));
}

/**
 * @param {Api.Job} job
 * @param {Api.Explanation} explanation
 */
function figuresOf(job, { job: queued, time, pending_jobs }) {
    if (queued) {
        return facts("figures", [
            ["Place", count(queued.position), h("small", {}, ` of ${count(pending_jobs)}`)],
            ["Submitted", `${roughSpan(job.submit_time, time)} ago`],
            ["Forecast", expectedStart(queued, time)],
            ["Range", startRange(queued, time)],
        ]);
    }
    const seconds = job.runs.length > 0 ? job.runs[job.runs.length - 1].run_time : 0;
    return facts("figures", [
        ["Time run", duration(seconds, 2), h("small", {}, ` of ${duration(job.time_limit)}`),
            meter(Number(seconds) / Number(job.time_limit))],
        ["Core-hours used", coreHours(job.usage)],
    ]);
}

/**
 * Wraps each timestamp in an element, so that it is not broken over two lines.
 * @param {string[]} sentences
 */
function sentenceList(sentences) {
    const partsOf = (/** @type {string} */ text) => text.split(/(\d{4}-\d\d-\d\dT[\d:]{8}Z)/)
        .map((part, index) => (index % 2 === 1 ? h("time", {}, part) : part));
    return h("ul", { class: "sentences" }, ...sentences.map((text) => h("li", {}, ...partsOf(text))));
}

/**
 * @param {ViewContext} context
 * @param {Api.Job} job
 * @param {Api.Explanation} explanation
 */
function explanationCards({ status }, job, explanation) {
    const { job: queued, obstacle, sentences, advice } = explanation;
    const isWaiting = queued && queued.reason !== "REASON_UNSPECIFIED";
    // Each piece of advice has one sentence, and those sentences come last.
    const causes = sentences.length - advice.length;
    return [
        card("answer", [isWaiting ? "Why it waits" : "Where it stands"],
            figuresOf(job, explanation),
            sentenceList(sentences.slice(0, causes)),
            obstacle ? note(link(jobAddress(status, obstacle), "Open job ", name(obstacle.id))) : ""),
        advice.length > 0 ? card("advice", ["What would help"], sentenceList(sentences.slice(causes))) : "",
        jobsAheadCard(explanation),
    ];
}

/**
 * @param {ViewContext} context
 * @param {Api.Job} job
 * @param {Api.Explanation} [explanation]
 */
function jobContent(context, job, explanation) {
    const cards = explanation
        ? explanationCards(context, job, explanation)
        : [card("answer", ["Where it stands"], note("The forecast is being made…"))];
    const queued = explanation && explanation.job;
    return [
        heading(h("span", {}, "Job ", name(job.id)), badge(queued ? queued.action : job.state)),
        h("div", { class: "with-aside" }, h("div", {}, ...cards), detailsCard(context, job, queued)),
    ];
}

/** @param {ViewContext} context */
export async function jobView(context) {
    const { address, call } = context;
    const request = { id: address.text("id"), cluster: address.text("cluster") };
    const { job } = await call("GetJob", request);
    const { explanation } =
        await context.withPreview(call("GetExplanation", request), async () => jobContent(context, job));
    return jobContent(context, job, explanation);
}
