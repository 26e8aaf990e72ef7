// The view "Summary": whether the trace can be trusted, what to change, and where the time went.
import { colourOfRegion, WAITS } from "./activities.js";
import { barsCard } from "./bars.js";
import { sumOf, totalOf } from "./data.js";
import { card, html, sideBySide, stack } from "./dom.js";
import { overviewCard } from "./overview.js";
import { runTable } from "./table.js";
import { adviceCard, efficiencies, waitRankings } from "./waits.js";
import { bytes, capitalized, count, percent, time } from "./words.js";

const MOST_ADVICE = 3;

/**
 * Lines of the text report: a heading, then what is indented under it.
 * @param {string[]} lines
 * @param {boolean} isTrouble
 */
function banner(lines, isTrouble) {
    const element = html("div", { class: isTrouble ? "verdict trouble" : "verdict" });
    for (const line of lines) {
        if (line.startsWith(" ")) element.lastElementChild?.append(html("li", {}, line.trim()));
        else element.append(html("p", {}, line), html("ul"));
    }
    return lines.length > 0 && element;
}

/** @param {Run} run */
export function banners(run) {
    const named = (/** @type {string[]} */ lines) =>
        lines.map((line, i) => (i === 0 && run.role ? `${run.role}: ${line}` : line));
    const partial =
        run.facts.waits_complete === 0
            ? [" Some waits cannot be seen, so the critical path and the advice are partial."]
            : [];
    return [
        banner(named(run.hang), true),
        banner(named([...run.verdict, ...partial, ...run.clocks.map((line) => ` ${line}`)]), !run.facts.complete),
    ];
}

/** @param {(false | [string, string | Node])[]} figures */
export function figuresCard(figures) {
    const entries = figures.map(
        (figure) => figure && html("div", {}, html("dt", {}, figure[0]), html("dd", {}, figure[1])),
    );
    return html("dl", { class: "card figures" }, ...entries);
}

/** @param {Run} run */
function figures(run) {
    const { facts } = run;
    return figuresCard([
        ["Duration", time(facts.duration_ns)],
        ["Ranks", count(facts.ranks)],
        ["Hosts", count(facts.hosts)],
        facts.gpus > 0 && ["GPUs", count(facts.gpus)],
        ["Events", count(facts.events)],
        ["Trace", bytes(facts.trace_bytes)],
        ...efficiencies(run).map(
            ({ key, name, suffix = "" }) =>
                /** @type {[string, string]} */ ([
                    capitalized(name) + suffix,
                    percent(run.table("efficiency").rows[0][key]),
                ]),
        ),
    ]);
}

/** @param {Run} run */
function rankings(run) {
    const regions = run.table("regions").rows.filter((row) => row.on !== "gpu");
    const kernels = run.table("kernels").rows;
    const hotspots = run.table("hotspots").rows;
    const mainTime = run.overview.main.totals.slice(0, WAITS).reduce((sum, ns) => sum + ns, 0);
    return [
        barsCard(
            "Top calls and regions",
            "own time, summed over ranks",
            regions.map((row) => ({ name: row.name, ns: row.exclusive_ns, colour: colourOfRegion(row) })),
            Math.max(mainTime, sumOf(regions, "exclusive_ns")),
        ),
        barsCard(
            "Top kernels",
            "GPU time, summed over ranks",
            kernels.map((row) => ({ name: row.name, ns: row.total_ns, colour: "kernel" })),
            totalOf(run.table("kernels"), "total_ns"),
        ),
        barsCard(
            "Top functions",
            "sampled CPU time",
            hotspots.map((row) => ({ name: row.function, ns: row.self_ns, colour: "marked" })),
            totalOf(run.table("hotspots"), "self_ns"),
        ),
    ];
}

/** @param {Run} run @param {import("./time-window.js").TimeWindow} window */
export function summaryView(run, window) {
    return stack(
        ...banners(run),
        figures(run),
        sideBySide(adviceCard(run, MOST_ADVICE), overviewCard(run, window, "Where the time went")),
        runTable(run, "what_if", "What if"),
        sideBySide(...rankings(run)) || card("Nothing was recorded", "the trace has no calls, kernels or samples"),
        sideBySide(...waitRankings(run)),
        runTable(run, "stragglers", "Slower than their like on the same work"),
    );
}
