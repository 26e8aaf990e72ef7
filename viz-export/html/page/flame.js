// The view "Flame graph": callees hang below their callers, each as wide as its time.
import { LAYERS } from "./activities.js";
import { colour, inkOn } from "./canvas.js";
import {
    button,
    card,
    detailsLine,
    explainOnHover,
    html,
    onKeys,
    searchBox,
    showLines,
    stack,
    withControls,
} from "./dom.js";
import { brief, percent, things, time, whole } from "./words.js";

/** @typedef {{name: Name, ns: number, row: Row, caller?: Frame, callees: Frame[]}} Frame */

const ROW_HEIGHT = 22;
const NARROWEST = 0.002;
const MOST_LEVELS = 100;
const MODULE_COLOURS = ["#f2c063", "#9fd3f0", "#86cdb4", "#e2b3cf", "#f3a987", "#c5bff0", "#e6df8a"];

/**
 * The rows come widest first, and after their callers.
 * @param {Table} table
 */
function treeOf(table) {
    /** @type {Frame} */
    const root = { name: "All", ns: 0, row: {}, callees: [] };
    /** @type {Map<number, Frame>} */
    const frames = new Map();
    for (const row of table.rows.filter((each) => each.total_ns > 0)) {
        const caller = frames.get(row.parent) ?? root;
        const frame = { name: row.function, ns: row.total_ns, row, caller, callees: [] };
        frames.set(row.id, frame);
        caller.callees.push(frame);
        if (caller === root) root.ns += frame.ns;
    }
    return root;
}

class Flame {
    /** @param {Table} table */
    constructor(table) {
        this.root = treeOf(table);
        this.top = this.current = this.root;
        this.modules = [...new Set(table.rows.map((row) => row.module))];
        /** @type {((text: string) => boolean) | undefined} */
        this.matches = undefined;
        /** @type {Map<Frame, HTMLElement>} */
        this.buttons = new Map();
        this.element = html("div", { class: "flame" });
        this.details = detailsLine("A click or Enter zooms into a frame, the arrow keys move, and Esc goes back.");
    }

    /** @param {Frame} frame */
    describe(frame) {
        const { module, self_ns: own } = frame.row;
        return [
            whole(frame.name),
            `${time(frame.ns)}, ${percent(frame.ns / this.root.ns)} of all`,
            own > 0 && `${time(own)} in its own code`,
            module,
        ].filter(Boolean);
    }

    /**
     * Samples by their module, and regions as on the timeline.
     * @param {Frame} frame
     */
    colourOf({ name, row }) {
        if (this.matches) return colour(this.matches(whole(name)) ? "mpi" : "untraced");
        if (row.module) return MODULE_COLOURS[this.modules.indexOf(row.module) % MODULE_COLOURS.length];
        return colour(LAYERS[row.activity ?? 0].colour);
    }

    /** @param {Frame} frame @param {number} level @param {number} left @param {number} width */
    place(frame, level, left, width) {
        const fill = this.colourOf(frame);
        const element = button(width > 0.025 ? brief(frame.name) : "", () => this.zoom(frame));
        element.setAttribute("aria-label", brief(frame.name));
        element.tabIndex = frame === this.current ? 0 : -1;
        const box = { top: `${level * ROW_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%` };
        Object.assign(element.style, box, { background: fill, color: inkOn(fill) });
        element.addEventListener("focus", () => {
            this.buttons.get(this.current)?.setAttribute("tabindex", "-1");
            this.current = frame;
            element.tabIndex = 0;
            showLines(this.details, this.describe(frame));
        });
        explainOnHover(element, () => this.describe(frame));
        this.buttons.set(frame, element);
    }

    /**
     * Returns the level below the deepest.
     * @param {Frame} frame
     * @param {number} level
     * @param {number} left
     * @param {number} last
     * @returns {number}
     */
    placeWithCallees(frame, level, left, last) {
        this.place(frame, level, left, frame.ns / this.top.ns);
        let bottom = level + 1;
        let at = left;
        for (const callee of frame.callees) {
            if (callee.ns / this.top.ns < NARROWEST || level === last) break;
            bottom = Math.max(bottom, this.placeWithCallees(callee, level + 1, at, last));
            at += callee.ns / this.top.ns;
        }
        return bottom;
    }

    draw() {
        const callers = [];
        for (let frame = this.top.caller; frame; frame = frame.caller) callers.unshift(frame);
        this.buttons.clear();
        callers.forEach((frame, level) => this.place(frame, level, 0, 1));
        const levels = this.placeWithCallees(this.top, callers.length, 0, callers.length + MOST_LEVELS);
        this.element.style.height = `${levels * ROW_HEIGHT}px`;
        this.element.replaceChildren(...this.buttons.values());
    }

    /** @param {Frame} frame */
    zoom(frame) {
        this.top = this.current = frame;
        this.draw();
        this.focus(frame);
    }

    /** @param {Frame | undefined} frame */
    focus(frame) {
        if (frame) this.buttons.get(frame)?.focus();
    }

    /**
     * The time under frames that match, counted once.
     * @param {(text: string) => boolean} matches
     */
    matchingTime(matches) {
        let ns = 0;
        const pending = [...this.root.callees];
        for (const frame of pending) {
            if (matches(whole(frame.name))) ns += frame.ns;
            else for (const callee of frame.callees) pending.push(callee);
        }
        return ns;
    }
}

/** @param {string} title @param {string} note @param {Table} table */
function flameCard(title, note, table) {
    const flame = new Flame(table);
    if (flame.root.ns === 0) return false;
    const sibling = (/** @type {number} */ direction) => () => {
        const siblings = flame.current.caller?.callees ?? [];
        flame.focus(siblings[siblings.indexOf(flame.current) + direction]);
    };
    onKeys(flame.element, {
        ArrowUp: () => flame.focus(flame.current.caller),
        ArrowDown: () => flame.focus(flame.current.callees.find((callee) => flame.buttons.has(callee))),
        ArrowLeft: sibling(-1),
        ArrowRight: sibling(1),
        Escape: () => flame.zoom(flame.root),
    });
    const search = searchBox("Highlight a name", (matches, isEmpty) => {
        flame.matches = isEmpty ? undefined : matches;
        flame.draw();
        const ns = flame.matchingTime(matches);
        showLines(flame.details, isEmpty ? [] : [`Highlighted: ${time(ns)}, ${percent(ns / flame.root.ns)} of all`]);
    });
    document.addEventListener("themechange", () => flame.draw());
    flame.draw();
    const cut =
        table.count > table.rows.length
            ? `; without the narrowest ${things(table.count - table.rows.length, "frame")}`
            : "";
    return withControls(card(title, note + cut, flame.details, flame.element), search);
}

/** @param {Run} run */
export function flameView(run) {
    const samples = flameCard("CPU samples", "summed over ranks, coloured by library", run.table("call_tree"));
    const regions =
        run.table("regions").count > 0 &&
        flameCard("Calls, regions and kernels", "summed over ranks", run.table("region_tree"));
    return stack(samples, regions, !samples && !regions && card("No stacks", "the trace has no samples or calls"));
}
