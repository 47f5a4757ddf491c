/* Each project's balance over the year, against its jeopardy ceiling. */

import { htmlElement as h, lineChart } from "./charts.js";
import { card, chooseDomain, emptyState, facts, heading, link, name, note, searchBox } from "./components.js";
import { coreHours, count, countOf, HOUR, roughSpan, runOut, target, word } from "./format.js";
import { chart } from "./patch.js";

/**
 * @typedef {import("./components.js").ViewContext} ViewContext
 * @typedef {import("./chart_lines.js").Point} Point
 */

const CARDS = 12;

/**
 * @param {string | number} time
 * @param {string | number} coreSeconds
 * @returns {Point}
 */
function point(time, coreSeconds) {
    return [Number(time), Number(coreSeconds) / HOUR];
}

/**
 * Only the start and end of each month are known. So its grants are drawn at its start, and its usage as even.
 * @param {Api.BalanceMonth[]} months
 * @param {number} now
 */
function balancePoints(months, now) {
    return months.filter((month) => Number(month.start_time) <= now).flatMap((month) => {
        const opening = point(month.start_time, Number(month.before) + Number(month.usage));
        return [opening, point(Math.min(now, Number(month.end_time) - 1), month.before)];
    });
}

/**
 * @param {Api.BalanceMonth[]} months
 * @returns {Point[]}
 */
function ceilingPoints(months) {
    return months.flatMap(({ start_time, end_time, ceiling }) => (ceiling === undefined
        ? [[Number(start_time), null]]
        : [point(start_time, ceiling), point(Number(end_time) - 1, ceiling)]));
}

/**
 * The projected balance, from now until the month ends or the balance runs out.
 * @param {Api.Balance} balance
 * @param {Api.GetJeopardyForecastResponse} forecasts
 */
function pacePoints({ project, balance, run_out_time }, { projects, time, month_end_time }) {
    const forecast = projects.find((one) => one.project === project);
    if (!forecast || Number(balance) <= 0) {
        return [];
    }
    const left = Number(balance) - Number(forecast.expected_usage) + Number(forecast.usage);
    const runsOut = Number(run_out_time) > 0 && Number(run_out_time) < Number(month_end_time);
    const end = runsOut ? point(run_out_time, 0) : point(Number(month_end_time) - 1, Math.max(0, left));
    return [point(time, balance), end];
}

/**
 * @param {Api.GetBalanceHistoryResponse} history
 * @param {Api.BalanceHistory} year
 * @param {Point[]} pace
 */
function yearChart({ time, time_zone }, { project, months }, pace) {
    const series = [
        { name: "Balance", points: balancePoints(months, Number(time)), area: true, color: 0 },
        { name: "At its pace", points: pace, dashed: true, color: 0 },
        { name: "Ceiling at the month's end", points: ceilingPoints(months), step: true, color: 5 },
    ];
    return chart(lineChart, {
        title: `The balance of ${project} over the year`,
        timeZone: time_zone,
        unit: "core-hours",
        height: 230,
        from: Number(months[0].start_time),
        to: Number(months[months.length - 1].end_time),
        now: Number(time),
        series: series.filter(({ points }) => points.some(([, value]) => value !== null)),
    });
}

/**
 * @param {Api.Balance} balance
 * @param {Api.ProjectForecast | undefined} forecast
 */
function outlook(balance, forecast) {
    const say = (/** @type {string} */ classes, /** @type {string} */ text) =>
        h("span", { class: `badge ${classes}` }, text);
    if (balance.expired || Number(balance.balance) <= 0) {
        return say("blocked", runOut(balance));
    }
    if (!forecast) {
        return "";
    }
    if (Number(forecast.expected_loss) > 0) {
        return say("loses", `loses ${coreHours(forecast.expected_loss)}`);
    }
    if (Number(forecast.expected_reward) > 0) {
        return say("gains", `gains ${coreHours(forecast.expected_reward)}`);
    }
    const outcome = word(forecast.expected_outcome);
    return say("", outcome === "waived" || outcome === "exempt" ? outcome : "unchanged");
}

/**
 * @param {Api.Balance} balance
 * @param {Api.GetJeopardyForecastResponse} forecasts
 * @param {Api.GetBalanceHistoryResponse} history
 */
function projectCard(balance, forecasts, history) {
    const forecast = forecasts.projects.find(({ project }) => project === balance.project);
    const year = history.projects.find(({ project }) => project === balance.project);
    return card(balance.project, [name(balance.project), outlook(balance, forecast)],
        facts("figures small", [
            ["Balance", coreHours(balance.balance)],
            ["Allocation", coreHours(balance.allocation)],
            ["Used", coreHours(balance.usage)],
            ["Runs out", runOut(balance)],
            ["To keep", forecast ? target(forecast.to_avoid_penalty) : ""],
            ["To earn", forecast ? target(forecast.to_earn_reward) : ""],
        ]),
        year ? yearChart(history, year, pacePoints(balance, forecasts)) : "");
}

/**
 * @param {import("./address.js").Address} address
 * @param {number} page From 1.
 * @param {number} total
 */
function pager(address, page, total) {
    const last = Math.min(total, page * CARDS);
    return total <= CARDS ? "" : h("div", { class: "pager", "data-key": "pager" },
        page > 1 ? link(address.with({ page: page - 1 }), "Previous") : "",
        h("span", {}, `${count((page - 1) * CARDS + 1)}–${count(last)} of ${countOf(total, "project")}`),
        last < total ? link(address.with({ page: page + 1 }), "Next") : "");
}

/** @param {ViewContext} context */
export async function balancesView(context) {
    const { address, call } = context;
    const { domain, domainChoices } = await chooseDomain(context);
    const request = { domain, project: address.text("project") };
    const [{ balances, year }, forecasts] =
        await Promise.all([call("ListBalances", request), call("GetJeopardyForecast", request)]);
    const everything = request.project && link(address.with({ project: "", page: "" }), "Show all projects");
    if (balances.length === 0) {
        return [heading("Balances", everything, domainChoices),
            emptyState(`No awards for ${year} to show`, "You see those of your own projects, once they have one.")];
    }

    const search = address.text("search").trim().toLowerCase();
    const found = balances.filter(({ project }) => project.toLowerCase().includes(search));
    const page = address.count("page", Math.ceil(found.length / CARDS)) || 1;
    const shown = found.slice((page - 1) * CARDS, page * CARDS);
    const history = await call("GetBalanceHistory", { domain, projects: shown.map(({ project }) => project) });
    return [
        heading("Balances", everything || searchBox(address, "Search by project"), domainChoices),
        note(`Core-hours of allocation year ${year}. When ${forecasts.month} closes, in `,
            `${roughSpan(forecasts.time, forecasts.month_end_time)}, a balance above its ceiling is cut to it. `,
            "A project must still run “to keep” to lose nothing, and “to earn” to be rewarded. ",
            "The outlook beside its name holds if running jobs reach their limits, and all keep their pace."),
        h("div", { class: "halves" }, ...shown.map((balance) => projectCard(balance, forecasts, history))),
        found.length > 0
            ? pager(address, page, found.length)
            : emptyState("No project matches", "Try part of its name."),
    ];
}
