/* The caller's own jobs and projects, and the sizes that would start now. */

import { addressOf, jobAddress } from "./address.js";
import { badge, card, emptyState, heading, link, name, note, sizeColumns, table, warnings } from "./components.js";
import { coreHours, count, duration, hostList, roughSpan, runOut, target, unlessDefault } from "./format.js";
import { queueColumns } from "./view_queue.js";

/** @typedef {import("./components.js").ViewContext} ViewContext */

/** @param {Api.GetOverviewResponse} overview */
function jeopardyWarnings({ projects, time }) {
    const messages = projects.map(({ jeopardy, domain, month_end_time }) => {
        const place = unlessDefault(domain) && ` in domain ${domain}`;
        return !jeopardy || Number(jeopardy.expected_loss) === 0 ? "" :
            `at its present pace, ${jeopardy.project} loses ${coreHours(jeopardy.expected_loss)} core-hours${place} ` +
            `when the month ends in ${roughSpan(time, month_end_time)}. To lose nothing, it must run ` +
            `${target(jeopardy.to_avoid_penalty)} more by then`;
    });
    return warnings([...new Set(messages)].filter(Boolean));
}

/**
 * @param {Api.ProjectOverview} project
 * @param {boolean} ofUser True for the user's rank in the project, false for the projects' ranks from the top down.
 */
function ranksOf({ ranks }, ofUser) {
    const chosen = ranks.filter(({ standing }) => Boolean(standing.user) === ofUser);
    return chosen.map(({ rank, siblings }) => `${rank} of ${siblings}`).join(", ");
}

/** @param {Api.GetOverviewResponse} overview */
function projectsCard({ projects }) {
    return card("projects", ["Projects", note("Balances are in core-hours")], table("Projects", [
        { heading: "Project", cell: ({ project, domain }) =>
            link(addressOf("shares", { project, domain: unlessDefault(domain) }), name(project)) },
        { heading: "Domain", cell: ({ domain }) => name(unlessDefault(domain)) },
        { heading: "Rank", classes: "wraps", cell: (project) => ranksOf(project, false) },
        { heading: "Your rank", classes: "secondary", cell: (project) => ranksOf(project, true) },
        { heading: "Balance", classes: "number", cell: ({ balance, domain }) => (balance
            ? link(addressOf("balances", { project: balance.project, domain: unlessDefault(domain) }),
                coreHours(balance.balance))
            : "") },
        { heading: "Runs out", classes: "secondary", cell: ({ balance }) => (balance ? runOut(balance) : "") },
    ], projects, ({ project, domain }) => `${project}\n${domain}`));
}

/**
 * @param {ViewContext} context
 * @param {Api.GetOverviewResponse} overview
 */
function pendingCard({ status }, { pending, pending_jobs, time, user }) {
    const columns = queueColumns(status, time).filter((column) => column.heading !== "User");
    const all = link(addressOf("queue", { user }), `Show all ${count(pending_jobs)}`);
    return card("pending", ["Pending jobs"],
        table("Pending jobs", columns, pending, (job) => jobAddress(status, job)) || note("You have none."),
        Number(pending_jobs) > pending.length ? note(all) : "");
}

/**
 * @param {Api.StartedJob} job
 * @param {string} time
 */
function ending(job, time) {
    if (job.state === "JOB_STATE_SUSPENDED") {
        return "";
    }
    return job.past_limit ? "past its limit" : `within ${roughSpan(time, job.end_time)}`;
}

/**
 * @param {ViewContext} context
 * @param {Api.GetOverviewResponse} overview
 */
function runningCard({ status }, { running, running_jobs, time }) {
    /** @type {import("./components.js").Column<Api.StartedJob>[]} */
    const columns = [
        { heading: "Job", cell: (job) => link(jobAddress(status, job), name(job.id)) },
        { heading: "Partition", classes: "secondary", cell: (job) => name(job.partition) },
        ...sizeColumns(""),
        { heading: "On", classes: "secondary wraps", cell: (job) => hostList(job.nodes) },
        { heading: "State", cell: (job) => badge(job.state) },
        { heading: "Ends", cell: (job) => ending(job, time) },
    ];
    return card("running", ["Running jobs"],
        table("Running jobs", columns, running, (job) => jobAddress(status, job)) || note("You have none."),
        Number(running_jobs) > running.length ? note(`These end first, of ${count(running_jobs)}.`) : "");
}

/** @param {Api.ListSlotsResponse} listing */
function slotsCard({ slots, warnings: causes, incomplete }) {
    const isVaried = new Set(slots.map((slot) => slot.project)).size > 1;
    /** @type {import("./components.js").Column<Api.Slot>[]} */
    const columns = [
        { heading: "Partition", cell: (slot) => name(slot.partition) },
        { heading: "Project", cell: (slot) => (isVaried ? name(slot.project) : "") },
        ...sizeColumns(""),
        { heading: "Longest limit", classes: "number", cell: (slot) => duration(slot.time_limit) },
    ];
    const none = incomplete ? "" : note("No job of yours would start now.");
    const spread = slots.some((slot) => slot.on_nodes && Number(slot.size.nodes) === 0)
        ? note("Where nodes are “any”, give no number of them. A smaller job must keep that row's proportions.")
        : "";
    return card("slots", ["What would start now"],
        table("Slots", columns, slots, () => "") || none, spread, ...warnings(causes));
}

/** @param {ViewContext} context */
export async function meView(context) {
    const [overview, slots] = await Promise.all([context.call("GetOverview", {}), context.call("ListSlots", {})]);
    const head = heading(name(overview.user));
    if (overview.projects.length === 0) {
        return [head, emptyState("You are in no project that can run jobs", "A project's coordinator can add you.")];
    }
    return [
        head, ...jeopardyWarnings(overview), projectsCard(overview), pendingCard(context, overview),
        runningCard(context, overview), slotsCard(slots),
    ];
}
