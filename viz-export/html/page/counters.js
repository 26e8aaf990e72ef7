// The view "Counters": each over time, with its spread among the processes.
import { chart } from "./chart.js";
import { card, muted, sideBySide, stack } from "./dom.js";
import { runTable } from "./table.js";
import { bytes, percent, roughly, things } from "./words.js";

/** @param {Curve} curve @returns {{unit: string, words: (value: number) => string}} */
function measureOf({ unit, isRate }) {
    const per = isRate ? "/s" : "";
    if (isRate && unit === "ns") return { unit: "100% is one core", words: (value) => percent(value / 1e9) };
    if (unit === "bytes") return { unit: "", words: (value) => `${bytes(value)}${per}` };
    return { unit: unit === "#" ? "" : unit, words: (value) => `${roughly(value)}${per}` };
}

/** @param {Run} run @param {Run[]} runs which share the axes @param {Curve} curve */
function curveCard(run, runs, curve) {
    const { unit, words } = measureOf(curve);
    const times = curve.mean.map((_, bin) => (bin + 0.5) * run.counters.binLength);
    const keys = /** @type {("least" | "mean" | "most")[]} */ (curve.series > 1 ? ["least", "mean", "most"] : ["mean"]);
    const lines = keys.map((key) => ({
        name: curve.series > 1 ? key : "value",
        values: curve[key],
        colour: "accent",
        isFaint: key !== "mean",
    }));
    const namesakes = runs.flatMap((each) => each.counters.curves.filter(({ name }) => name === curve.name));
    const limits = {
        duration: Math.max(...runs.map((each) => each.facts.duration_ns)),
        most: Math.max(...namesakes.flatMap((each) => each.most.map(Number))),
    };
    return card(
        curve.name,
        [curve.description, unit].filter(Boolean).join("; "),
        chart(curve.name, times, lines, words, limits),
    );
}

/** @param {Run} run @param {Run[]} runs */
export function countersView(run, runs) {
    const { curves, leftOut } = run.counters;
    const cards = curves
        .filter((curve) => curve.mean.some((value) => value !== null))
        .map((curve) => curveCard(run, runs, curve));
    return stack(
        sideBySide(...cards) || card("No counters", "the trace has no values over time"),
        leftOut > 0 && muted(`${things(leftOut, "more counter")} only in the table.`),
        runTable(run, "counters", "Counters by rank"),
    );
}
