// The frame of the page, and its views. Each is built when it is first shown.
import { setTheme } from "./canvas.js";
import { comparisonView } from "./comparison.js";
import { countersView } from "./counters.js";
import { loadComparison, loadRuns } from "./data.js";
import { button, card, chooser, html, muted, stack, tooltip } from "./dom.js";
import { flameView } from "./flame.js";
import { flowView } from "./flow.js";
import { messagesView } from "./matrix.js";
import { summaryView } from "./summary.js";
import { runTable, tableCard } from "./table.js";
import { TimeWindow } from "./time-window.js";
import { timelineView } from "./timeline.js";
import { waitsView } from "./waits.js";
import { capitalized, count, spoken, things, time } from "./words.js";

/** @typedef {{id: string, title: string, build: () => HTMLElement | Promise<HTMLElement>}} View */

/**
 * The program without its folder, and its arguments.
 * @param {Run} run
 */
function commandOf(run) {
    return run.facts.command.replace(/^\S*\//, "") || "reeftrace";
}

/** @param {Run} run */
function regionsView(run) {
    const isTime = (/** @type {string} */ key) => /^launches$|_ns$|_rank$/.test(key);
    const cards = [
        runTable(run, "kernels", "Kernels", "", (key) => key === "name" || isTime(key)),
        runTable(run, "kernels", "Their launches", "of the configuration with the most time", (key) => !isTime(key)),
        runTable(run, "regions", "Calls and regions"),
        runTable(run, "call_sites", "Call sites"),
        runTable(run, "hotspots", "Sampled functions"),
    ];
    return stack(...cards, !cards.some(Boolean) && card("No calls", "the trace has no calls, kernels or samples"));
}

/** @param {Run} run */
function tablesView(run) {
    const names = Object.keys(run.tables)
        .filter((name) => run.tables[name].count > 0)
        .sort();
    const holder = html("div");
    const show = (/** @type {number} */ index) =>
        holder.replaceChildren(
            tableCard(capitalized(spoken(names[index])), run.table(names[index]), "", run.tables[names[index]].columns),
        );
    const select = chooser(
        "Table",
        names.map((name) => `${name} (${count(run.tables[name].count)})`),
        show,
    );
    show((select.selectedIndex = Math.max(names.indexOf("ranks"), 0)));
    return stack(html("div", { class: "controls" }, html("label", {}, "Table", select)), holder);
}

/** @param {Run[]} runs @param {((name: string) => Table) | undefined} comparison @returns {View[]} */
function viewsOf(runs, comparison) {
    const window = new TimeWindow(Math.max(...runs.map((run) => run.facts.duration_ns)));
    const forEachRun = (/** @type {(run: Run, runs: Run[]) => HTMLElement} */ view) => () => {
        if (runs.length === 1) return view(runs[0], runs);
        return html(
            "div",
            { class: "columns" },
            ...runs.map((run) =>
                stack(html("div", { class: "card-head" }, html("h2", {}, run.role), muted(run.path)), view(run, runs)),
            ),
        );
    };
    return [
        ...(comparison
            ? [{ id: "comparison", title: "Comparison", build: () => comparisonView(runs, comparison, window) }]
            : []),
        { id: "summary", title: "Summary", build: forEachRun((run) => summaryView(run, window)) },
        { id: "timeline", title: "Timeline", build: () => timelineView(runs, window) },
        { id: "waits", title: "Waits and advice", build: forEachRun(waitsView) },
        { id: "regions", title: "Kernels and regions", build: forEachRun(regionsView) },
        { id: "flame", title: "Flame graph", build: forEachRun(flameView) },
        { id: "flow", title: "Data flow", build: forEachRun(flowView) },
        { id: "messages", title: "Messages", build: forEachRun(messagesView) },
        { id: "counters", title: "Counters", build: forEachRun(countersView) },
        { id: "tables", title: "All tables", build: forEachRun(tablesView) },
    ];
}

/** It follows the system until it is pressed. */
function themeButton() {
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const choose = (/** @type {boolean} */ isDark) => {
        element.textContent = isDark ? "Light" : "Dark";
        setTheme(isDark);
    };
    const element = button("", () => choose(document.documentElement.dataset.theme !== "dark"));
    prefersDark.addEventListener("change", () => choose(prefersDark.matches));
    choose(prefersDark.matches);
    return element;
}

/** @param {Run[]} runs @param {HTMLElement[]} links */
function header(runs, links) {
    const title = [...new Set(runs.map(commandOf))].join(" → ");
    const sizes = runs.map(({ facts }) => `${things(facts.ranks, "rank")}, ${time(facts.duration_ns)}`).join(" → ");
    document.title = `${title} · reeftrace`;
    return html(
        "header",
        {},
        html(
            "div",
            { class: "title" },
            html("span", { class: "brand", title: `Version ${runs[0].version}` }, "reeftrace"),
            html("h1", { title }, title),
            muted(sizes),
            html("span", { class: "spacer" }),
            themeButton(),
        ),
        html("nav", { "aria-label": "Views" }, ...links),
    );
}

async function start() {
    const [runs, comparison] = await Promise.all([loadRuns(), loadComparison()]);
    const main = html("main");
    const views = viewsOf(runs, comparison).map((view) => ({
        ...view,
        link: html("a", { href: `#${view.id}` }, view.title),
        holder: html("div"),
        isBuilt: false,
    }));
    main.append(...views.map(({ holder }) => holder));
    document.body.prepend(
        header(
            runs,
            views.map(({ link }) => link),
        ),
        main,
        tooltip,
    );

    const show = async () => {
        const shown = views.find(({ id }) => location.hash === `#${id}`) ?? views[0];
        tooltip.hidden = true;
        for (const view of views) {
            view.holder.hidden = view !== shown;
            view.link.ariaCurrent = view === shown ? "page" : null;
        }
        if (shown.isBuilt) return;
        shown.isBuilt = true;
        shown.holder.append(await shown.build());
    };
    addEventListener("hashchange", show);
    await show();
}

start().catch((error) => {
    document.body.prepend(
        html(
            "p",
            { class: "verdict trouble", role: "alert" },
            `This report cannot be shown. The file may be cut short, or the browser older than 2023. (${error})`,
        ),
    );
});
