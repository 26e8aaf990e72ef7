// The view "Waits and advice": what to change, what the run's length depends on, and who waited for whom.
import { colourOfRegion, nameOfWait } from "./activities.js";
import { barsCard } from "./bars.js";
import { chart } from "./chart.js";
import { totalOf } from "./data.js";
import { card, html, muted, sideBySide, stack } from "./dom.js";
import { runTable } from "./table.js";
import { brief, capitalized, count, percent, spoken, time, whole } from "./words.js";

const EFFICIENCIES = [
    { key: "load_balance", name: "load balance", colour: "ink", needsRanks: true },
    { key: "communication", name: "communication", suffix: " efficiency", colour: "mpi", needsRanks: true },
    { key: "gpu_offload", name: "host free", suffix: " of CUDA calls", colour: "transfer", dash: [8, 4] },
    { key: "gpu_busy", name: "GPU busy", colour: "kernel", dash: [2, 3] },
];

/**
 * Those that the run has.
 * @param {Run} run
 */
export function efficiencies(run) {
    const [all] = run.table("efficiency").rows;
    return EFFICIENCIES.filter(
        ({ key, needsRanks }) => all && all[key] !== null && (!needsRanks || run.facts.ranks > 1),
    );
}

/** @param {Run} run @param {number} most */
export function adviceCard(run, most) {
    const { rows } = run.table("advice");
    const items = rows
        .slice(0, most)
        .map((row) =>
            html(
                "li",
                {},
                html("div", {}, html("strong", {}, time(row.saving_ns)), muted(`${percent(row.share)} of the run`)),
                html(
                    "div",
                    {},
                    html(
                        "h3",
                        { title: whole(row.where) },
                        capitalized(spoken(row.rule)),
                        " ",
                        muted(brief(row.where)),
                    ),
                    html("p", {}, row.text),
                ),
            ),
        );
    return (
        items.length > 0 &&
        card(
            "What to change",
            "and the most that it could save",
            html("ol", { class: "advice" }, ...items),
            rows.length > most && html("p", {}, html("a", { href: "#waits" }, `${count(rows.length - most)} more`)),
        )
    );
}

/**
 * The function within a region, or the place of code that has no name.
 * @param {Name} name
 * @param {Name} within
 * @param {Name} where
 */
function detailOf(name, within, where) {
    return within ? `mostly in ${brief(within)}` : brief(name).startsWith("(") && brief(where);
}

/** @param {Run} run @param {Row} row */
function mostlyOn(run, { most_rank: rank, most_share: share }) {
    return run.facts.ranks > 1 && rank !== null && share > 0.5 && `${share < 0.995 ? "mostly " : ""}rank ${rank}`;
}

/** @param {Run} run */
export function waitRankings(run) {
    const remarks = (/** @type {(string | false)[]} */ ...parts) => parts.filter(Boolean).join(", ");
    const regions = new Map(run.table("regions").rows.map((row) => [whole(row.name), row]));
    const waits = run.table("wait_causes").rows;
    const path = run.table("path_names").rows.map((row) => ({
        name: row.name,
        ns: row.path_ns,
        colour: row.on === "network" ? "mpi" : colourOfRegion(regions.get(whole(row.name)) ?? row),
        remark: remarks(
            detailOf(row.name, row.function, row.where),
            row.on !== "cpu" && `on the ${spoken(row.on)}`,
            mostlyOn(run, row),
        ),
    }));
    const causes = waits.map((row) => ({
        name: nameOfWait(row),
        ns: row.wait_ns,
        colour: "wait",
        remark: remarks(
            `for ${brief(row.cause)}`,
            detailOf(row.cause, row.cause_function, row.cause_where),
            mostlyOn(run, row),
        ),
    }));
    return [
        barsCard(
            "Critical path",
            "what the run's length depends on",
            path,
            totalOf(run.table("path_names"), "path_ns"),
        ),
        barsCard("Waits", "by root cause, summed over ranks", causes, totalOf(run.table("wait_causes"), "wait_ns")),
    ];
}

/** @param {Run} run @param {Run[]} runs which share the axis */
function efficiencyCard(run, runs) {
    const slices = run.table("efficiency_over_time").rows;
    const lines = efficiencies(run).map((line) => ({ ...line, values: slices.map((slice) => slice[line.key]) }));
    const times = slices.map((slice) => slice.begin_ns + slice.duration_ns / 2);
    const duration = Math.max(...runs.map((each) => each.facts.duration_ns));
    return (
        lines.length > 0 &&
        card(
            "Efficiency over time",
            "higher is better",
            chart("Efficiency", times, lines, percent, { duration, most: 1 }),
        )
    );
}

/** @param {Run} run @param {Run[]} runs */
export function waitsView(run, runs) {
    const cards = [
        runTable(run, "stuck", "Calls that have not returned"),
        adviceCard(run, Infinity),
        sideBySide(...waitRankings(run)),
        efficiencyCard(run, runs),
        runTable(run, "efficiency", "Efficiency", "of the whole run, and of its work between starting up and ending"),
        runTable(run, "steps", "Steps"),
        runTable(run, "waits", "Waits by rank"),
        runTable(run, "critical_path", "Critical path by rank"),
    ];
    return stack(...cards, !cards.some(Boolean) && card("No waits", "nothing in the trace waited for anything else"));
}
