/* Numbers as text, and round numbers for an axis. */

/**
 * Such as 1,234,568, 12.35 or 0.00123.
 * @param {number} value
 */
export function formatNumber(value) {
    if (Math.abs(value) >= 1000) {
        return Math.round(value).toLocaleString("en-US");
    }
    return String(Number(value.toPrecision(Math.abs(value) < 1 ? 3 : 4)));
}

/**
 * Such as 950, 1.25k or 30M.
 * @param {number} value
 * @param {number} digits
 */
export function formatCompact(value, digits = 3) {
    const suffixes = ["", "k", "M", "G", "T", "P", "E"];
    let scaled = Number(value.toPrecision(digits));
    let power = 0;
    while (Math.abs(scaled) >= 1000 && power < suffixes.length - 1) {
        scaled /= 1000;
        power += 1;
    }
    return `${Number(scaled.toPrecision(digits))}${suffixes[power]}`;
}

/**
 * @param {string} number
 * @param {string} unit
 */
export function withUnit(number, unit = "") {
    return unit === "" || unit === "%" ? number + unit : `${number} ${unit}`;
}

/**
 * At least two round numbers that cover low to high, in about `count` steps.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 * @param {boolean} whole Whether fractions make no sense.
 */
export function numberTicks(low, high, count, whole) {
    const span = high - low || 1;
    const rough = Math.max(span / count, whole ? 1 : 0);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) || 10);
    const first = Math.floor(low / step + 1e-9);
    const last = Math.ceil((low + span) / step - 1e-9);
    return Array.from({ length: last - first + 1 }, (_, index) =>
        Number(((first + index) * step).toPrecision(12)));
}
