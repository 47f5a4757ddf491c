/* Times as text, and round times for an axis, in a given time zone. A "wall" time is what the
 * zone's clocks show, counted in seconds as though it were UTC.
 *
 * Two more words serve as zones. With "elapsed", times are durations. With "calendar", they are
 * dates in UTC that stand for the same dates in a zone that is not known. */

import { numberTicks } from "./chart_numbers.js";

const MINUTE = 60;
const HOUR = 3600;
const DAY = 86400;
const MONTH = 30.44 * DAY;
const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const TICK_STEPS = [
    ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
    ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
    ...[1, 2, 7, 14].map((count) => count * DAY),
    ...[1, 2, 3, 6, 12, 24, 60, 120, 600].map((count) => count * MONTH),
];

/**
 * Intl takes long to set a zone up.
 * @type {Map<string, Intl.DateTimeFormat>}
 */
const zoneClocks = new Map();

/** @param {string} timeZone */
function clockOf(timeZone) {
    const numeric = "numeric";
    const clock = zoneClocks.get(timeZone) || new Intl.DateTimeFormat("en-US", {
        timeZone, hourCycle: "h23",
        year: numeric, month: numeric, day: numeric, hour: numeric, minute: numeric, second: numeric,
    });
    zoneClocks.set(timeZone, clock);
    return clock;
}

/**
 * The zone in which times are shown: UTC, if the browser does not know the one asked for.
 * @param {string} timeZone
 */
function knownZone(timeZone) {
    try {
        clockOf(timeZone);
        return timeZone;
    } catch {
        return "UTC";
    }
}

/** @param {string} timeZone */
export function zoneLabel(timeZone) {
    return ["elapsed", "calendar"].includes(timeZone) ? "" : knownZone(timeZone);
}

/**
 * @param {number} time
 * @param {string} timeZone
 */
function toWall(time, timeZone) {
    const parts = clockOf(knownZone(timeZone)).formatToParts(time * 1000);
    const { year, month, day, hour, minute, second } =
        Object.fromEntries(parts.map((part) => [part.type, Number(part.value)]));
    return Date.UTC(year, month - 1, day, hour, minute, second) / 1000;
}

/**
 * For a wall time that the clocks skip, a moment within an hour of the skip.
 * @param {number} wall
 * @param {string} timeZone
 */
function fromWall(wall, timeZone) {
    const guess = wall - (toWall(wall, timeZone) - wall);
    return wall - (toWall(guess, timeZone) - guess);
}

/** @param {number} wall */
function wallText(wall) {
    return new Date(wall * 1000).toISOString().slice(0, 16).replace("T", " ");
}

/**
 * Such as 2026-04-01 09:30.
 * @param {number} time
 * @param {string} timeZone
 */
export function formatTime(time, timeZone) {
    if (timeZone === "elapsed") {
        return formatDuration(time);
    }
    return wallText(toWall(time, timeZone)).slice(0, timeZone === "calendar" ? 10 : undefined);
}

/**
 * The two largest units, as fsctl writes them: 3d4h, 2h5m or 45s.
 * @param {number} seconds
 */
export function formatDuration(seconds) {
    const whole = Math.round(Math.abs(seconds));
    const counts = [whole / DAY, (whole % DAY) / HOUR, (whole % HOUR) / MINUTE, whole % MINUTE];
    const parts = counts.map((count, index) => (count >= 1 ? Math.floor(count) + "dhms"[index] : ""));
    const first = parts.findIndex(Boolean);
    if (first < 0) {
        return "0s";
    }
    return (seconds < 0 ? "-" : "") + parts.slice(first, first + 2).join("");
}

/**
 * The multiples of a step from `first` to `last`. Weeks begin on Mondays.
 * @param {number} first
 * @param {number} last
 * @param {number} step
 */
function roundWalls(first, last, step) {
    const monday = step >= 7 * DAY ? 4 * DAY : 0;
    const year = new Date(first * 1000).getUTCFullYear();
    const months = Math.round(step / MONTH);
    /** @type {(index: number) => number} */
    const wallAt = step >= MONTH
        ? (index) => Date.UTC(year, index * months - ((year * 12) % months)) / 1000
        : (index) => monday + (Math.floor((first - monday) / step) + index) * step;
    const walls = [];
    for (let index = 0; wallAt(index) <= last; index++) {
        walls.push(wallAt(index));
    }
    return walls.filter((wall) => wall >= first);
}

/**
 * A tick's label, and the day or year that it lies in.
 * @param {number} wall
 * @param {number} step
 */
function tickWords(wall, step) {
    const date = new Date(wall * 1000);
    const year = String(date.getUTCFullYear());
    const month = MONTH_NAMES[date.getUTCMonth()];
    const day = `${date.getUTCDate()} ${month}`;
    if (step < DAY) {
        return { label: wallText(wall).slice(-5), within: day };
    }
    if (step < 12 * MONTH) {
        return { label: step < MONTH ? day : month, within: year };
    }
    return { label: year, within: "" };
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
function elapsedTicks(from, to, most) {
    const step = [1, 5, 15, 30, ...TICK_STEPS].find((size) => size < DAY && (to - from) / size <= most);
    const times = step
        ? roundWalls(from, to, step)
        : numberTicks(from / DAY, to / DAY, most, true).map((days) => days * DAY);
    return times.filter((time) => time >= from && time <= to)
        .map((time) => ({ time, label: formatDuration(time), within: "" }));
}

/**
 * About `most` round times, or fewer. `within` is empty where it would repeat the tick before.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 * @param {string} timeZone
 * @returns {{time: number, label: string, within: string}[]}
 */
export function timeTicks(from, to, most, timeZone) {
    if (timeZone === "elapsed") {
        return elapsedTicks(from, to, most);
    }
    const step = TICK_STEPS.find((size) => (to - from) / size <= most) || 12000 * MONTH;
    const ticks = roundWalls(toWall(from, timeZone) - HOUR, toWall(to, timeZone) + HOUR, step)
        .map((wall) => ({ wall, time: fromWall(wall, timeZone) }))
        .filter(({ time }) => time >= from && time <= to)
        .filter(({ wall, time }) => step >= DAY || toWall(time, timeZone) === wall)
        .map(({ wall, time }) => ({ time, ...tickWords(wall, step) }));
    return ticks.map((tick, index) => {
        const repeats = index > 0 && ticks[index - 1].within === tick.within;
        return repeats ? { ...tick, within: "" } : tick;
    });
}
