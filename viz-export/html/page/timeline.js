// The view "Timeline": a panel for each run, and the controls that they share.
import { LAYERS } from "./activities.js";
import { button, detailsLine, html, legend, muted, searchBox, showLines, stack } from "./dom.js";
import { exportCommand } from "./export-command.js";
import { LOWEST_LABELLED } from "./timeline-draw.js";
import { followInput } from "./timeline-input.js";
import { modelOf } from "./timeline-model.js";
import { Panel } from "./timeline-panel.js";
import { count, period, things, time, whole } from "./words.js";

/** @typedef {import("./time-window.js").TimeWindow} TimeWindow */

const FEWEST_BINS_IN_VIEW = 8;
const SHORTEST_WINDOW = 100;

/** @param {Panel} panel */
function statusOf({ model, window, arrows }) {
    const parts = [
        `${period(window)} in view`,
        model.binLength ? `in bins of ${time(model.binLength)}` : "every call is drawn",
    ];
    if (model.isGrouped) parts.push("rows combine threads and streams");
    if (arrows.crossing > arrows.lines.length) parts.push("zoom in to see messages");
    else if (arrows.crossing > 0) parts.push(things(arrows.crossing, "arrow"));
    if (arrows.lines.length > 0 && model.arrows.length < model.messages)
        parts.push(`the page holds ${count(model.arrows.length)} of ${things(model.messages, "message")}`);
    return parts.join(" · ");
}

/** @param {Run} run @param {Panel} panel */
function panelCard(run, panel) {
    const status = html("span", { class: "muted status" });
    const details = detailsLine("Click a row, or use the keys, for what happens there.");
    let told = "";
    panel.addEventListener("drawn", () => {
        status.textContent = statusOf(panel);
        const lines = panel.cursor ? panel.describe(panel.cursor.place, panel.cursor.moment) : [];
        if (lines.join() !== told) showLines(details, lines);
        told = lines.join();
    });
    followInput(panel);
    const head = html("div", { class: "card-head" }, html("h2", {}, run.role || "Timeline"), status);
    return html("section", { class: "card" }, head, panel.element, details, exportCommand(run, panel));
}

/** @param {Panel[]} panels @param {TimeWindow} window @param {TimelineOptions} options */
function controls(panels, window, options) {
    const forEach = (/** @type {(panel: Panel) => void} */ act) => () => {
        for (const panel of panels) {
            act(panel);
            panel.redraw();
        }
    };
    const toggle = (/** @type {keyof TimelineOptions} */ key, /** @type {string} */ label) => {
        const input = html("input", { type: "checkbox", checked: options[key] ? "" : undefined });
        input.addEventListener(
            "change",
            forEach((panel) => {
                options[key] = input.checked;
                if (key === "quiet" || key === "byKind") panel.chooseRows();
            }),
        );
        return html("label", {}, input, label);
    };
    const highlight = searchBox("Highlight a name", (matches, isEmpty) =>
        forEach((panel) => {
            panel.highlights = !isEmpty;
            for (const label of panel.model.labels.values()) label.isDimmed = !matches(whole(label.name));
        })(),
    );
    const hasKinds = panels.some((panel) => panel.model.lanes.some((lane) => lane.kind !== "main" && !lane.isQuiet));
    const hasQuiet = panels.some((panel) => panel.model.lanes.some((lane) => lane.isQuiet));
    return html(
        "div",
        { class: "controls" },
        html(
            "span",
            { class: "buttons" },
            muted("Time"),
            button("−", () => window.zoom(0.5), "Zoom out"),
            button("+", () => window.zoom(2), "Zoom in"),
        ),
        html(
            "span",
            { class: "buttons" },
            muted("Rows"),
            button(
                "−",
                forEach((panel) => panel.setRowHeight(panel.rowHeight / 2)),
                "Lower rows",
            ),
            button(
                "+",
                forEach((panel) => panel.setRowHeight(panel.rowHeight * 2)),
                "Taller rows",
            ),
        ),
        button(
            "Whole run",
            forEach((panel) => panel.showAll()),
        ),
        toggle("waits", "Waits"),
        toggle("path", "Critical path"),
        toggle("messages", "Messages"),
        hasKinds && toggle("byKind", "Like rows together"),
        hasQuiet && toggle("quiet", "Threads without calls"),
        html("span", { class: "spacer" }),
        highlight,
    );
}

function help() {
    const keys = (/** @type {string[]} */ ...names) => names.flatMap((name) => [html("kbd", {}, name), " "]);
    return muted(
        "The wheel zooms, a drag pans, and with Shift it zooms into a box. ",
        ...keys("+", "-"),
        "zoom, ",
        ...keys("←", "→"),
        "pan, ",
        ...keys("↑", "↓"),
        "choose a row, ",
        ...keys("n", "p"),
        "the next or previous call, ",
        ...keys("Enter"),
        "zooms to it, ",
        ...keys("0"),
        "shows all.",
    );
}

/** @param {Run[]} runs @param {TimeWindow} window */
export async function timelineView(runs, window) {
    const models = (await Promise.all(runs.map((run) => run.loadTimeline()))).map(modelOf);
    const room = () => Math.max((innerHeight - 230) / runs.length - 140, 200);
    const hasThinRows = models.some(
        (model) => model.lanes.filter((lane) => !lane.isQuiet).length * LOWEST_LABELLED > room(),
    );
    const options = { waits: true, path: true, messages: true, quiet: false, byKind: hasThinRows };
    window.shortest = Math.max(
        Math.min(...models.map((model) => model.binLength)) * FEWEST_BINS_IN_VIEW,
        SHORTEST_WINDOW,
    );
    window.show(window.begin, window.end);
    const panels = models.map((model) => new Panel(model, window, options, room));
    const layers = new Set(models.flatMap((model) => model.lanes.flatMap((lane) => lane.track.layers)));
    return stack(
        controls(panels, window, options),
        legend(LAYERS.filter((_, layer) => layers.has(layer))),
        ...panels.map((panel, index) => panelCard(runs[index], panel)),
        help(),
    );
}
