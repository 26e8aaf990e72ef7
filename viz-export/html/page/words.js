// Numbers and names as people read them, in the units of the text report.

/**
 * Three significant digits.
 * @param {number} amount
 * @param {string[]} units
 */
function scaled(amount, units) {
    let value = amount;
    let unit = 0;
    for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
    const isWhole = (unit === 0 && Number.isInteger(value)) || value >= 99.95;
    return amount === 0 ? "0" : `${value.toFixed(isWhole ? 0 : value >= 9.995 ? 1 : 2)} ${units[unit]}`.trim();
}

/** @param {number} ns */
export function time(ns) {
    if (ns < 999.5e9) return scaled(Math.round(ns), ["ns", "µs", "ms", "s"]);
    return ns < 7200e9 ? `${(ns / 60e9).toFixed(1)} min` : `${(ns / 3600e9).toFixed(1)} h`;
}

/**
 * A moment, with the digits that tell it from one that is `step` away.
 * @param {number} ns
 * @param {number} step
 * @param {number} [largest] of those that it stands among
 */
export function moment(ns, step, largest = ns) {
    const unit = Math.min(Math.floor(Math.log10(Math.max(largest, 1)) / 3), 3);
    const decimals = Math.max(3 * unit - Math.floor(Math.log10(Math.max(step, 1))), 0);
    return ns === 0 ? "0" : `${(ns / 1000 ** unit).toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {Interval} interval */
export function period({ begin, end }) {
    const step = (end - begin) / 100;
    return `${moment(begin, step, end)} to ${moment(end, step)}`;
}

/** @param {number} amount */
export function bytes(amount) {
    return scaled(Math.round(amount), ["B", "kB", "MB", "GB", "TB", "PB", "EB"]);
}

/** @param {number} amount */
export function roughly(amount) {
    return scaled(amount, ["", "k", "M", "G", "T", "P", "E"]);
}

/** @param {number} amount */
export function count(amount) {
    return amount.toLocaleString("en-US");
}

/** @param {number} amount @param {string} thing */
export function things(amount, thing) {
    return `${count(amount)} ${thing}${amount === 1 ? "" : "s"}`;
}

/** @param {number} part from 0 to 1 */
export function percent(part) {
    return `${(100 * part).toFixed(part > 0 && part < 0.0995 ? 1 : 0)}%`;
}

/** @param {number} first @param {number} last */
export function ranks(first, last) {
    return first === last ? `rank ${first}` : `ranks ${first}–${last}`;
}

/** @param {Name} name */
export function brief(name) {
    return typeof name === "string" ? name : name[0];
}

/** @param {Name} name */
export function whole(name) {
    return typeof name === "string" ? name : name[1];
}

/**
 * A key or a table's name as words.
 * @param {string} key
 */
export function spoken(key) {
    return key
        .replace(/_ns$/, "")
        .replaceAll("_", " ")
        .replace(/\b(gpu|cpu|mpi|nccl|uuid)/g, (word) => word.toUpperCase());
}

/** @param {string} text */
export function capitalized(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {number} value @param {(amount: number) => string} words */
export function signed(value, words) {
    return `${value < 0 ? "−" : value > 0 ? "+" : ""}${words(Math.abs(value))}`;
}

/** @type {Record<string, (value: number) => string>} */
const BY_TYPE = {
    time,
    bytes,
    count,
    share: percent,
    change: (value) => signed(value, time),
    growth: (value) => signed(value, percent),
    rate: (value) => `${bytes(value)}/s`,
    address: (value) => `0x${value.toString(16)}`,
    flag: (value) => (value ? "yes" : "no"),
    real: (value) => value.toFixed(value > 0 && value < 0.01 ? 4 : value < 100 ? 2 : 0),
};

/** @param {Column} column @param {Cell} cell */
export function cellText(column, cell) {
    if (cell === null) return "–";
    return typeof cell === "number" ? (BY_TYPE[column.type] ?? String)(cell) : brief(cell);
}
