// The view "Comparison": what `reeftrace diff` found.
import { nameOfWait } from "./activities.js";
import { card, html, muted, sideBySide, stack } from "./dom.js";
import { overviewCard } from "./overview.js";
import { banners, figuresCard } from "./summary.js";
import { tableCard, toneOf } from "./table.js";
import { brief, count, percent, signed, time, whole } from "./words.js";

const MOST_CHANGES = 6;

/** @type {{name: string, title: string, nameOf: (row: Row) => Name, note?: string}[]} */
const PARTS = [
    { name: "regions", title: "Calls and regions", nameOf: (row) => row.name },
    { name: "kernels", title: "Kernels", nameOf: (row) => row.name },
    { name: "critical_path", title: "Critical path", nameOf: (row) => row.name, note: "adds up to the run" },
    { name: "waits", title: "Waits", nameOf: (row) => `${nameOfWait(row)} for ${brief(row.cause)}` },
    { name: "flows", title: "Data flow", nameOf: (row) => `${row.via}, ${row.from} to ${row.to}` },
    { name: "hotspots", title: "Sampled functions", nameOf: (row) => row.function },
];

/**
 * Gains go to the left and losses to the right.
 * @param {(typeof PARTS)[0]} part
 * @param {Table} table
 * @param {number} slightest change that is worth a line
 */
function changesCard({ title, nameOf }, table, slightest) {
    const top = table.rows
        .filter((row) => Math.abs(row.change_ns) > slightest && !(table.name === "regions" && row.on === "gpu"))
        .sort((a, b) => Math.abs(b.change_ns) - Math.abs(a.change_ns))
        .slice(0, MOST_CHANGES);
    const items = top.map((row) =>
        html(
            "li",
            {},
            html("span", { class: "name", title: whole(nameOf(row)) }, brief(nameOf(row))),
            muted(`${time(row.before_ns)} → ${time(row.after_ns)}`),
            html("span", { class: toneOf(row.change_ns) }, signed(row.change_ns, time)),
            html(
                "div",
                { class: "track" },
                html("div", {
                    class: toneOf(row.change_ns),
                    style: `width: ${50 * Math.abs(row.change_ns / top[0].change_ns)}%`,
                }),
            ),
        ),
    );
    return top.length > 0 && card(title, "largest changes", html("ol", { class: "bars changes" }, ...items));
}

/** @param {Run[]} runs @param {(name: string) => Table} table @param {import("./time-window.js").TimeWindow} window */
export function comparisonView(runs, table, window) {
    const [change] = table("run").rows;
    const growth = change.growth === null ? "" : ` (${signed(change.growth, percent)})`;
    const outcome = change.change_ns < 0 ? "Faster" : change.change_ns > 0 ? "Slower" : "Change";
    return stack(
        sideBySide(...runs.map((run) => stack(...banners(run)))),
        figuresCard([
            [outcome, html("span", { class: toneOf(change.change_ns) }, `${signed(change.change_ns, time)}${growth}`)],
            ["Before", time(change.before_ns)],
            ["After", time(change.after_ns)],
            ["Ranks", [...new Set([change.before_ranks, change.after_ranks].map(count))].join(" → ")],
        ]),
        ...runs.map((run) => overviewCard(run, window, run.role)),
        sideBySide(
            ...PARTS.map((part) =>
                changesCard(part, table(part.name), Math.min(change.before_ns, change.after_ns) / 1000),
            ),
        ),
        table("setup").count > 0 && tableCard("What changed in the set-up", table("setup")),
        ...PARTS.map(
            ({ name, title, note = "a time is the mean of a rank" }) =>
                table(name).count > 0 && tableCard(title, table(name), note),
        ),
    );
}
