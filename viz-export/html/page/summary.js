// The view "Summary": whether the trace can be trusted, what to change, and where the time went.
import { colourOfRegion, WAIT_KINDS, WAITS } from "./activities.js";
import { barsCard } from "./bars.js";
import { sumOf } from "./data.js";
import { card, html, muted, sideBySide, stack } from "./dom.js";
import { overviewCard } from "./overview.js";
import { brief, bytes, count, percent, things, time } from "./words.js";

const MOST_ADVICE = 3;

/** Lines of the text report: a heading, then what is indented under it. @param {string[]} lines @param {boolean} isTrouble */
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
    const named = (/** @type {string[]} */ lines) => lines.map((line, i) => (i === 0 && run.role ? `${run.role}: ${line}` : line));
    return [banner(named(run.hang), true), banner(named(run.verdict), !run.facts.complete)];
}

/** @param {(false | [string, string | Node])[]} figures */
export function figuresCard(figures) {
    const entries = figures.map((figure) => figure && html("div", {}, html("dt", {}, figure[0]), html("dd", {}, figure[1])));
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
    ]);
}

/** @param {Run} run */
function advice(run) {
    const { rows, count: all } = run.table("advice");
    const items = rows.slice(0, MOST_ADVICE).map((row) => html("li", {},
        html("div", {}, html("strong", {}, time(row.saving_ns)), muted(`${percent(row.saving_ns / run.facts.duration_ns)} of the run`)),
        html("div", {}, html("p", {}, row.text), muted(brief(row.where)))));
    return items.length > 0 && card("What to change", "by the time that it could save", html("ol", { class: "advice" }, ...items),
        all > items.length && html("p", {}, html("a", { href: "#waits" }, `All ${things(all, "piece")} of advice`)));
}

/** @type {Record<string, string>} */
const PATH_COLOURS = { cpu: "marked", gpu: "kernel", network: "mpi" };

/** @param {Run} run */
export function waitRankings(run) {
    const waits = run.table("wait_totals").rows;
    const path = run.table("path_totals").rows;
    return [
        barsCard("Critical path", "what the run's length depends on",
            path.map((row) => ({ name: row.name, ns: row.path_ns, colour: PATH_COLOURS[row.on] ?? "marked", remark: `on the ${row.on.replace(/^.pu$/, row.on.toUpperCase())}` })),
            sumOf(path, "path_ns")),
        barsCard("Waits", "summed over ranks",
            waits.map((row) => ({ name: row.region || WAIT_KINDS[row.kind], ns: row.wait_ns, colour: "wait", remark: row.region && WAIT_KINDS[row.kind]?.replace(/^[LW]/, (first) => first.toLowerCase()) })),
            sumOf(waits, "wait_ns")),
    ];
}

/** @param {Run} run */
function rankings(run) {
    const regions = run.table("regions").rows.filter((row) => row.on !== "gpu");
    const kernels = run.table("kernels").rows;
    const hotspots = run.table("hotspots").rows;
    const mainTime = run.overview.main.totals.slice(0, WAITS).reduce((sum, ns) => sum + ns, 0);
    return [
        barsCard("Top calls and regions", "own time, summed over ranks",
            regions.map((row) => ({ name: row.name, ns: row.exclusive_ns, colour: colourOfRegion(row) })),
            Math.max(mainTime, sumOf(regions, "exclusive_ns"))),
        barsCard("Top kernels", "GPU time, summed over ranks",
            kernels.map((row) => ({ name: row.name, ns: row.total_ns, colour: "kernel" })), sumOf(kernels, "total_ns")),
        barsCard("Top functions", "sampled CPU time",
            hotspots.map((row) => ({ name: row.function, ns: row.self_ns, colour: "marked" })), sumOf(hotspots, "self_ns")),
    ];
}

/** @param {Run} run @param {import("./time-window.js").TimeWindow} window */
export function summaryView(run, window) {
    const cards = [...rankings(run), ...waitRankings(run)];
    return stack(...banners(run), figures(run), sideBySide(advice(run), overviewCard(run, window, "Where the time went")),
        sideBySide(...cards) || card("Nothing was recorded", "the trace has no calls, kernels or samples"));
}
