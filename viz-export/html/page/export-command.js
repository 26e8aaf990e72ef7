// The command that exports what a timeline has in view.
import { button, chooser, html } from "./dom.js";
import { moment } from "./words.js";

/** @typedef {import("./timeline-panel.js").Panel} Panel */

const TARGETS = [
    { name: "for Vampir", words: "-o view" },
    { name: "for Perfetto", words: "--to perfetto -o view.pftrace" },
];

/** @param {string} word */
export function quoted(word) {
    return /^[\w./+:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * As in "0-3,8".
 * @param {Lane[]} lanes
 */
function rankList(lanes) {
    /** @type {number[][]} */
    const ranges = [];
    for (const { firstRank, lastRank } of [...lanes].sort((a, b) => (a.firstRank ?? 0) - (b.firstRank ?? 0))) {
        if (firstRank === undefined || lastRank === undefined) continue;
        const last = ranges.at(-1);
        if (last && firstRank <= last[1] + 1) last[1] = Math.max(last[1], lastRank);
        else ranges.push([firstRank, lastRank]);
    }
    return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/**
 * The window is rounded outwards.
 * @param {Run} run
 * @param {Panel} panel
 */
function viewOptions(run, panel) {
    const { window } = panel;
    const step = 10 ** Math.max(Math.floor(Math.log10(window.length / 100)), 0);
    const typed = (/** @type {number} */ steps) =>
        moment(steps * step, step)
            .replace(" ", "")
            .replace("µ", "u");
    const ranks = rankList(panel.placesInView().map((place) => panel.laneAt(place)));
    return [
        ranks && ranks !== rankList(panel.model.lanes) && `--ranks ${ranks}`,
        window.begin >= step && `--from ${typed(Math.floor(window.begin / step))}`,
        window.end < run.facts.duration_ns && `--until ${typed(Math.ceil(window.end / step))}`,
    ];
}

/** @param {Run} run @param {Panel} panel */
export function exportCommand(run, panel) {
    const code = html("code");
    const update = () => {
        const words = [
            "reeftrace export",
            quoted(run.path),
            ...viewOptions(run, panel),
            TARGETS[target.selectedIndex].words,
        ];
        code.textContent = words.filter(Boolean).join(" ");
        copy.textContent = "Copy";
    };
    const target = chooser(
        "Viewer",
        TARGETS.map(({ name }) => name),
        update,
    );
    const copy = button("Copy", async () => {
        getSelection()?.selectAllChildren(code);
        // Where the browser keeps the clipboard from pages, the command is at least selected.
        const isCopied = await navigator.clipboard?.writeText(code.textContent ?? "").then(
            () => true,
            () => false,
        );
        copy.textContent = isCopied ? "Copied" : "Selected";
    });
    panel.addEventListener("drawn", update);
    return html("div", { class: "command" }, "This view in full detail", target, code, copy);
}
