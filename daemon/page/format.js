/* Formats amounts and times as fsctl does. The API gives 64-bit numbers as strings. */

/** @typedef {string | number} Whole */

export const HOUR = 3600;
export const DAY = 24 * HOUR;

const HOST_LIST_LENGTH = 60;

const thousands = new Intl.NumberFormat("en-US");

/** @param {Whole | bigint} whole */
export function count(whole) {
    return thousands.format(BigInt(whole));
}

/** @param {Whole} whole */
export function countUnlessZero(whole) {
    return Number(whole) === 0 ? "" : count(whole);
}

/**
 * Such as "1 job" or "2 jobs".
 * @param {Whole} whole
 * @param {string} singular
 */
export function countOf(whole, singular) {
    return `${count(whole)} ${singular}${Number(whole) === 1 ? "" : "s"}`;
}

/** @param {Whole} coreSeconds */
export function coreHours(coreSeconds) {
    const amount = BigInt(coreSeconds);
    const hundredths = ((amount < 0 ? -amount : amount) + 18n) / 36n;
    const sign = amount < 0 && hundredths > 0 ? "-" : "";
    return `${sign}${count(hundredths / 100n)}.${String(hundredths % 100n).padStart(2, "0")}`;
}

/**
 * Core-hours still to run. Rounded up, so that running what is shown is enough.
 * @param {Whole} coreSeconds
 */
export function target(coreSeconds) {
    return Number(coreSeconds) < 0 ? "–" : coreHours(String(((BigInt(coreSeconds) + 35n) / 36n) * 36n));
}

/** @param {number} fraction */
export function percent(fraction) {
    return fraction > 0 && fraction < 1e-4 ? "<0.01%" : `${(100 * fraction).toFixed(2)}%`;
}

/** @param {Whole} mib */
export function memory(mib) {
    const power = [3, 2, 1].find((step) => Number(mib) % 1024 ** step === 0) || 0;
    return Number(mib) === 0 ? "" : `${Number(mib) / 1024 ** power}${"MGTP"[power]}`;
}

/**
 * Such as "gpu:a100=2, license:matlab=1".
 * @param {Api.NamedAmount[]} named
 */
export function namedAmounts(named) {
    return named.map(({ name, amount }) => `${name}=${amount}`).join(", ");
}

/**
 * Cuts a long host list after a comma.
 * @param {string} names
 */
export function hostList(names) {
    const end = names.indexOf(",", HOST_LIST_LENGTH);
    return end < 0 ? names : `${names.slice(0, end)},…`;
}

/**
 * The nodes of a planned job, such as "c1, c2, c3, c4 and 12 more".
 * @param {Api.QueuedJob} job
 * @param {number} most
 */
export function plannedNodes({ placement }, most) {
    const names = placement.slice(0, most).map(({ node }) => node).join(", ");
    return placement.length > most ? `${names} and ${count(placement.length - most)} more` : names;
}

/**
 * Such as "1d12h".
 * @param {Whole} length In seconds.
 * @param {number} units How many units to show, beginning with the largest.
 */
export function duration(length, units = 4) {
    const seconds = Number(length);
    const parts = [seconds / DAY, (seconds % DAY) / HOUR, (seconds % HOUR) / 60, seconds % 60]
        .map((part, index) => (part >= 1 ? Math.floor(part) + "dhms"[index] : ""));
    const first = parts.findIndex(Boolean);
    return first < 0 ? "0s" : parts.slice(first, first + units).join("");
}

/**
 * @param {Whole} from
 * @param {Whole} to
 */
export function roughSpan(from, to) {
    return duration(Number(to) - Number(from), 2);
}

/**
 * Such as "2026-07-01 09:00", in UTC.
 * @param {Whole} time
 */
export function instant(time) {
    const date = new Date(Number(time) * 1000);
    return Number.isNaN(date.getTime()) ? "never" : date.toISOString().replace(/T(..:..).*/, " $1");
}

/**
 * The last word of an enum's value: "backfill" for ACTION_BACKFILL.
 * @param {string} value
 */
export function word(value) {
    return value.slice(value.lastIndexOf("_") + 1).toLowerCase();
}

/** @param {string} name */
export function unlessDefault(name) {
    return name === "default" ? "" : name;
}

/**
 * Makes a sentence of a message from the daemon, which begins in lower case and has no full stop.
 * @param {string} message
 */
export function sentence(message) {
    return `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
}

/**
 * Such as "in 3h20m", "now" or "after 9d"; empty without a forecast.
 * @param {Api.QueuedJob} job
 * @param {Whole} now
 */
export function expectedStart({ forecast }, now) {
    if (!forecast) {
        return "";
    }
    if (Number(forecast.expected_time) === 0) {
        return Number(forecast.horizon) > Number(now) ? `after ${roughSpan(now, forecast.horizon)}` : "";
    }
    return Number(forecast.expected_time) > Number(now) ? `in ${roughSpan(now, forecast.expected_time)}` : "now";
}

/**
 * Such as "2h–5h10m"; empty where there is no range.
 * @param {Api.QueuedJob} job
 * @param {Whole} now
 */
export function startRange({ forecast }, now) {
    if (!forecast || Number(forecast.late_time) <= Number(forecast.early_time)) {
        return "";
    }
    return `${roughSpan(now, forecast.early_time)}–${roughSpan(now, forecast.late_time)}`;
}

/** @param {Api.Balance} balance */
export function runOut(balance) {
    if (balance.expired) {
        return "expired";
    }
    return Number(balance.balance) <= 0 ? "exhausted" : balance.run_out_day || "not this year";
}
