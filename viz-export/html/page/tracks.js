// The two forms of a row's data: every call, or bins of time.
import { DIMMED, LAYERS, UNTRACED, WAITS } from "./activities.js";
import { brief, percent, period, time, whole } from "./words.js";

/** @typedef {import("./columns.js").Columns} Columns */

/**
 * The last of the ascending values that is not past `limit`, or -1.
 * @param {number} length
 * @param {(index: number) => number} valueAt
 * @param {number} limit
 */
function lastUpTo(length, valueAt, limit) {
    let low = 0;
    for (let high = length; low < high;) {
        const middle = (low + high) >>> 1;
        if (valueAt(middle) <= limit) low = middle + 1;
        else high = middle;
    }
    return low - 1;
}

/** @implements {Track} */
export class BinnedTrack {
    /** @param {Shares} shares @param {number} binLength @param {(Label | undefined)[]} labels by bin */
    constructor(shares, binLength, labels) {
        this.shares = shares;
        this.binLength = binLength;
        this.labels = labels;
        this.layers = [...shares.keys()].filter((layer) => shares[layer].length > 0);
        this.bins = Math.max(...shares.map((each) => each.length));
    }

    /** @param {Columns} columns */
    addTo(columns) {
        const first = Math.floor(columns.window.begin / this.binLength);
        const last = Math.floor(columns.window.end / this.binLength);
        for (const layer of this.layers) {
            const shares = this.shares[layer];
            for (let bin = first; bin <= last && bin < shares.length; bin++) {
                if (shares[bin] === 0) continue;
                const label = this.labels[bin];
                const isDimmed = columns.highlights && layer < WAITS && (label?.activity !== layer || label.isDimmed);
                columns.add(
                    isDimmed ? DIMMED : layer,
                    bin * this.binLength,
                    (bin + 1) * this.binLength,
                    shares[bin] / 100,
                );
            }
        }
    }

    /** @param {number} moment */
    itemAt(moment) {
        const bin = Math.floor(moment / this.binLength);
        const interval = { begin: bin * this.binLength, end: (bin + 1) * this.binLength };
        const lines = this.layers
            .filter((layer) => this.shares[layer][bin])
            .map((layer) => `${LAYERS[layer].name} ${percent(this.shares[layer][bin] / 100)}`);
        const label = this.labels[bin];
        if (label) lines.push(`Longest: ${whole(label.name)}`);
        return lines.length > 0 ? { ...interval, lines: [period(interval), ...lines] } : undefined;
    }

    /** @param {number} moment @param {number} direction */
    step(moment, direction) {
        for (let bin = Math.floor(moment / this.binLength) + direction; bin >= 0 && bin < this.bins; bin += direction)
            if (this.layers.some((layer) => this.shares[layer][bin])) return (bin + 0.5) * this.binLength;
        return undefined;
    }

    stretches() {
        return [];
    }
}

/**
 * A stretch is the time from one step to the next, and belongs to the innermost call.
 * @implements {Track}
 */
export class ExactTrack {
    /**
     * @param {RowData} row
     * @param {Map<number, Label>} labels
     * @param {Mark[]} marks
     * @param {(mark: Mark) => string} describeMark
     */
    constructor(row, labels, marks, describeMark) {
        const steps = row.steps ?? [];
        const count = steps.length / 2;
        this.marks = marks;
        this.describeMark = describeMark;
        this.showsGaps = row.kind === "main";
        /** Where each stretch begins, and then where the last one ends. */
        this.times = new Float64Array(count + 2);
        /** By stretch: the stretch that its call began with, or 0 outside of any. */
        this.calls = new Int32Array(count + 1);
        /** These two by the stretch that a call began with. */
        this.ends = new Float64Array(count + 1);
        /** @type {(Label | undefined)[]} */
        this.labels = new Array(count + 1).fill(undefined);
        const layers = new Set(this.showsGaps ? [UNTRACED] : []);
        for (let i = 1, now = 0; i <= count; i++) {
            this.times[i] = now += steps[2 * i - 2];
            const label = (this.labels[i] = labels.get(steps[2 * i - 1]));
            if (label) layers.add(label.activity);
            else this.ends[this.calls[i - 1]] = now;
            this.calls[i] = label ? i : this.calls[this.calls[i - 1] - 1];
        }
        this.times[0] = Math.min(row.begin, count ? this.times[1] : row.begin);
        this.times[count + 1] = Math.max(row.end, this.times[count]);
        for (const mark of marks) layers.add(mark.layer);
        this.layers = [...layers].sort((a, b) => a - b);
    }

    /** @param {number} moment */
    stretchAt(moment) {
        return lastUpTo(this.times.length, (i) => this.times[i], moment);
    }

    /** @param {Columns} columns */
    addTo(columns) {
        const { begin, end } = columns.window;
        for (let i = Math.max(this.stretchAt(begin), 0); i < this.calls.length && this.times[i] < end; i++) {
            const label = this.labels[this.calls[i]];
            const isDimmed = columns.highlights && (!label || label.isDimmed);
            columns.addEdge(this.times[i]);
            if (label || this.showsGaps)
                columns.add(isDimmed ? DIMMED : (label?.activity ?? UNTRACED), this.times[i], this.times[i + 1], 1);
        }
        for (const mark of this.marks) columns.add(mark.layer, mark.begin, mark.end, 1);
    }

    /** @param {number} moment */
    itemAt(moment) {
        const at = this.stretchAt(moment);
        if (at < 0 || at >= this.calls.length) return undefined;
        const call = this.calls[at];
        const label = this.labels[call];
        const interval = label
            ? { begin: this.times[call], end: this.ends[call] }
            : { begin: this.times[at], end: this.times[at + 1] };
        const lines = [
            label ? whole(label.name) : this.showsGaps ? LAYERS[UNTRACED].name : "Nothing traced",
            `${time(interval.end - interval.begin)}, from ${period(interval)}`,
        ];
        const callers = [];
        for (let caller = this.calls[call - 1]; caller && callers.length < 4; caller = this.calls[caller - 1])
            callers.push(brief(this.labels[caller]?.name ?? ""));
        if (callers.length > 0) lines.push(`In ${callers.join(", in ")}`);
        const covers = (/** @type {Mark} */ mark) => mark.begin <= moment && moment < mark.end;
        lines.push(...this.marks.filter(covers).map(this.describeMark));
        return { ...interval, lines };
    }

    /** @param {number} moment @param {number} direction */
    step(moment, direction) {
        for (
            let i = Math.min(this.stretchAt(moment) + direction, direction < 0 ? this.calls.length - 1 : Infinity);
            i >= 0 && i < this.calls.length;
            i += direction
        )
            if (this.labels[this.calls[i]]?.isDimmed === false && this.times[i + 1] > this.times[i])
                return (this.times[i] + this.times[i + 1]) / 2;
        return undefined;
    }

    /** @param {Interval} within @param {number} shortest */
    *stretches(within, shortest) {
        for (
            let i = Math.max(this.stretchAt(within.begin), 0);
            i < this.calls.length && this.times[i] < within.end;
            i++
        ) {
            const label = this.labels[this.calls[i]];
            if (label && this.times[i + 1] - this.times[i] >= shortest)
                yield { begin: this.times[i], end: this.times[i + 1], label };
        }
    }
}
