// One run's timeline on the screen. A row is an index into the model, and a place one among the rows shown.
import { clamp, freshContext, keepDrawn } from "./canvas.js";
import { html } from "./dom.js";
import { AXIS_HEIGHT, drawTimeline } from "./timeline-draw.js";

const KINDS = ["main", "thread", "gpu"];
const LOWEST_CHOSEN_ROW = 4;
const TALLEST_FITTED_ROW = 52;
const TALLEST_ROW = 64;

export class Panel extends EventTarget {
    /**
     * @param {TimelineModel} model
     * @param {import("./time-window.js").TimeWindow} window
     * @param {TimelineOptions} options
     * @param {() => number} room the height that it may take
     */
    constructor(model, window, options, room) {
        super();
        this.model = model;
        this.window = window;
        this.options = options;
        this.room = room;
        this.highlights = false;
        /** @type {number | undefined} without one, the rows fit the room */
        this.chosenRowHeight = undefined;
        this.rowHeight = 1;
        this.gutter = 0;
        this.width = 1;
        // As last laid out: to ask the elements each time is slow.
        this.height = 0;
        this.scroll = 0;
        /** @type {number[]} */
        this.rowOfPlace = [];
        /** @type {number[]} */
        this.placeOfRow = [];
        /** @type {{place: number, moment: number} | undefined} */
        this.cursor = undefined;
        /** @type {{x0: number, y0: number, x1: number, y1: number} | undefined} */
        this.box = undefined;
        /** @type {ReturnType<typeof drawTimeline>} */
        this.arrows = { crossing: 0, lines: [] };
        this.isDrawDue = false;

        this.canvas = html("canvas", { tabindex: 0, role: "application", "aria-label": "Timeline" });
        this.content = html("div", {}, this.canvas);
        this.element = html("div", { class: "rows", tabindex: -1 }, this.content);
        this.chooseRows();
        this.element.addEventListener("scroll", () => this.redraw());
        window.addEventListener("change", () => this.redraw());
        addEventListener("resize", () => this.redraw());
        keepDrawn(this.element, () => this.redraw());
    }

    chooseRows() {
        const { lanes } = this.model;
        const keyOf = (/** @type {number} */ row) =>
            this.options.byKind ? KINDS.indexOf(lanes[row].kind) : (lanes[row].firstRank ?? Number.MAX_SAFE_INTEGER);
        this.rowOfPlace = [];
        for (const row of [...lanes.keys()].sort((a, b) => keyOf(a) - keyOf(b))) {
            if (this.options.quiet || !lanes[row].isQuiet) this.rowOfPlace.push(row);
            this.placeOfRow[row] = this.rowOfPlace.length - 1;
        }
        this.cursor = undefined;
    }

    layOut() {
        const room = this.room() - AXIS_HEIGHT;
        const places = this.rowOfPlace.length;
        this.rowHeight = this.chosenRowHeight ?? clamp(room / places, 1, TALLEST_FITTED_ROW);
        this.content.style.height = `${AXIS_HEIGHT + Math.round(places * this.rowHeight)}px`;
        const height = `${AXIS_HEIGHT + Math.round(Math.min(places * this.rowHeight, room))}px`;
        this.element.style.height = this.canvas.style.height = height;
        this.gutter = Math.round(Math.min(this.model.isGrouped ? 250 : 190, this.canvas.clientWidth / 3));
        this.width = Math.max(this.canvas.clientWidth - this.gutter, 1);
        this.height = this.canvas.clientHeight;
        this.scroll = Math.round(this.element.scrollTop);
    }

    redraw() {
        if (this.isDrawDue) return;
        this.isDrawDue = true;
        requestAnimationFrame(() => {
            this.isDrawDue = false;
            if (this.element.clientWidth === 0) return;
            this.layOut();
            this.arrows = drawTimeline(freshContext(this.canvas), this);
            this.dispatchEvent(new Event("drawn"));
        });
    }

    /** @param {number} height @param {number} first the place that comes to the top */
    setRowHeight(height, first = this.element.scrollTop / this.rowHeight) {
        const fitted = clamp((this.room() - AXIS_HEIGHT) / this.rowOfPlace.length, 1, LOWEST_CHOSEN_ROW);
        this.chosenRowHeight = clamp(height, fitted, TALLEST_ROW);
        this.layOut();
        this.element.scrollTop = Math.round(first * this.rowHeight);
        this.redraw();
    }

    showAll() {
        this.chosenRowHeight = undefined;
        this.window.showAll();
    }

    /**
     * Moves the cursor, and the view with it.
     * @param {number} place
     * @param {number} moment
     */
    select(place, moment) {
        this.cursor = { place: clamp(place, 0, this.rowOfPlace.length - 1), moment };
        this.layOut();
        const top = this.topOf(this.cursor.place);
        this.element.scrollTop += Math.min(top - AXIS_HEIGHT, Math.max(top + this.rowHeight - this.height, 0));
        if (!this.window.contains(moment)) this.window.pan(moment - this.window.begin - this.window.length / 2);
        this.redraw();
    }

    /** @param {number} place */
    laneAt(place) {
        return this.model.lanes[this.rowOfPlace[place]];
    }

    /** @param {number} place */
    topOf(place) {
        return AXIS_HEIGHT + Math.round(place * this.rowHeight) - this.scroll;
    }

    /** @param {number} place */
    heightOf(place) {
        return Math.round((place + 1) * this.rowHeight) - Math.round(place * this.rowHeight);
    }

    /** @param {number} row */
    middleOfRow(row) {
        return this.topOf(this.placeOfRow[row]) + this.rowHeight / 2 + 1;
    }

    /** @param {number} y */
    placeAt(y) {
        return clamp(Math.floor((y - AXIS_HEIGHT + this.scroll) / this.rowHeight), 0, this.rowOfPlace.length - 1);
    }

    placesInView() {
        const first = this.placeAt(AXIS_HEIGHT + 0.5);
        return Array.from({ length: this.placeAt(this.height - 0.6) - first + 1 }, (_, i) => first + i);
    }

    /** @param {number} moment */
    xOf(moment) {
        return this.gutter + ((moment - this.window.begin) * this.width) / this.window.length;
    }

    /** @param {number} x */
    momentAt(x) {
        return this.window.begin + (clamp(x - this.gutter, 0, this.width) * this.window.length) / this.width;
    }

    /** @param {number} place @param {number} [moment] */
    describe(place, moment) {
        const lane = this.laneAt(place);
        const item = moment === undefined ? undefined : lane.track.itemAt(moment);
        return [...(item?.lines ?? []), `${lane.owner}, ${lane.name}${lane.host ? `, on ${lane.host}` : ""}`];
    }
}
