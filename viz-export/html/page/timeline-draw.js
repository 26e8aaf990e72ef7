// Draws one frame of a timeline.
import { LAYERS } from "./activities.js";
import { colour, fitText, inkOn, roundStep } from "./canvas.js";
import { bodyOf, Columns, LOWEST_STACKED } from "./columns.js";
import { FONT } from "./dom.js";
import { brief, moment } from "./words.js";

/** @typedef {import("./timeline-panel.js").Panel} Panel */

export const AXIS_HEIGHT = 22;
export const LOWEST_LABELLED = 14;
const MOST_LINES = 400;
const MOST_PATH_LINKS = 50;

/** @param {CanvasRenderingContext2D} context @param {Interval} window @param {number} left @param {number} width */
export function drawAxis(context, window, left, width) {
    const scale = width / (window.end - window.begin);
    const labelWidth = context.measureText(moment(window.end, 100 / scale)).width;
    const step = roundStep((labelWidth + 40) / scale);
    for (let tick = Math.ceil(window.begin / step); tick * step <= window.end; tick++) {
        const x = Math.round(left + (tick * step - window.begin) * scale);
        const text = moment(tick * step, step, window.end);
        context.fillStyle = colour("muted");
        context.fillRect(x, 3, 1, AXIS_HEIGHT - 6);
        if (x + 4 + context.measureText(text).width <= left + width) context.fillText(text, x + 4, AXIS_HEIGHT / 2);
    }
}

/** @param {CanvasRenderingContext2D} context @param {Panel} panel */
function drawRowLabels(context, panel) {
    const { model, gutter, rowHeight } = panel;
    const isTall = rowHeight >= LOWEST_LABELLED;
    context.font = `600 12px ${FONT}`;
    const ownerWidth = context.measureText(model.lanes.at(-1)?.owner ?? "").width;
    const nameLeft = Math.max(ownerWidth, context.measureText(model.lanes[0].owner).width) + 10;
    const { byKind } = panel.options;
    let free = -Infinity;
    for (const place of panel.placesInView()) {
        const lane = panel.laneAt(place);
        const above = place > 0 ? panel.laneAt(place - 1) : undefined;
        const top = panel.topOf(place);
        const startsOwner = lane.owner !== above?.owner;
        const startsKind = byKind && lane.kind !== above?.kind;
        if (byKind ? startsKind : startsOwner && rowHeight >= LOWEST_STACKED) {
            context.fillStyle = colour("line");
            context.fillRect(0, top - 1, gutter + panel.width, 1);
        }
        const foot = top + LOWEST_LABELLED;
        const crossesKinds = byKind && panel.laneAt(panel.placeAt(foot)).kind !== lane.kind;
        const hasRoom = (top >= free || startsKind) && foot <= panel.height && !crossesKinds;
        if (!isTall && !(hasRoom && (startsOwner || startsKind))) continue;
        free = top + 24;
        const y = top + Math.max(rowHeight, LOWEST_LABELLED) / 2 + 1;
        context.fillStyle = colour("ink");
        context.font = `600 12px ${FONT}`;
        if (startsOwner || startsKind) context.fillText(lane.owner, 0, y);
        context.fillStyle = colour("muted");
        context.font = `12px ${FONT}`;
        if (isTall || byKind) context.fillText(fitText(context, lane.name, gutter - nameLeft - 6), nameLeft, y);
    }
}

/**
 * Names the calls that are wide enough, and parts them from their neighbours.
 * @param {CanvasRenderingContext2D} context
 * @param {Panel} panel
 * @param {number} place
 */
function drawCalls(context, panel, place) {
    const body = bodyOf(panel.heightOf(place));
    const top = panel.topOf(place) + body.top;
    for (const { begin, end, label } of panel
        .laneAt(place)
        .track.stretches(panel.window, (5 * panel.window.length) / panel.width)) {
        const left = Math.max(panel.xOf(begin), panel.gutter - 1);
        const room = Math.min(panel.xOf(end), panel.gutter + panel.width) - left - 8;
        context.fillStyle = "#00000040";
        context.fillRect(Math.floor(left), top, 1, body.height);
        if (room < 22 || body.height < LOWEST_LABELLED || label.isDimmed) continue;
        context.fillStyle = inkOn(colour(LAYERS[label.activity].colour));
        context.fillText(fitText(context, brief(label.name), room), left + 5, top + body.height / 2 - 1);
    }
}

/**
 * Joins the critical path where it passes from one row to another, leaving out detours too short to see.
 * @param {CanvasRenderingContext2D} context
 * @param {Panel} panel
 */
function drawPathLinks(context, panel) {
    const shortest = (2 * panel.window.length) / panel.width;
    const path = panel.model.path.filter(({ begin, end }) => end - begin >= shortest);
    const links = [];
    for (let i = 1; i < path.length && links.length <= MOST_PATH_LINKS; i++)
        if (
            path[i - 1].row !== path[i].row &&
            path[i].begin - path[i - 1].end < 4 * shortest &&
            path[i].begin >= panel.window.begin &&
            path[i - 1].end <= panel.window.end
        )
            links.push(i);
    if (links.length > MOST_PATH_LINKS) return;
    context.beginPath();
    for (const i of links) {
        context.moveTo(panel.xOf(path[i - 1].end), panel.topOf(panel.placeOfRow[path[i - 1].row]) + 1.5);
        context.lineTo(panel.xOf(path[i].begin), panel.topOf(panel.placeOfRow[path[i].row]) + 1.5);
    }
    context.strokeStyle = colour("path");
    context.lineWidth = 1.5;
    context.stroke();
}

/**
 * Returns how many arrows cross the view, and the lines for them unless there are too many.
 * @param {Panel} panel
 */
function layOutArrows(panel) {
    const crossing = panel.model.arrows.filter((arrow) => {
        if (arrow.begin > panel.window.end || arrow.end < panel.window.begin) return false;
        const from = panel.middleOfRow(arrow.from);
        const to = panel.middleOfRow(arrow.to);
        return Math.max(from, to) >= AXIS_HEIGHT && Math.min(from, to) <= panel.height;
    });
    const lines = (crossing.length > MOST_LINES ? [] : crossing).map((arrow) => ({
        arrow,
        x0: panel.xOf(arrow.begin),
        y0: panel.middleOfRow(arrow.from),
        x1: panel.xOf(arrow.end),
        y1: panel.middleOfRow(arrow.to),
    }));
    return { crossing: crossing.length, lines };
}

/** @param {CanvasRenderingContext2D} context @param {ReturnType<typeof layOutArrows>["lines"]} lines */
function drawArrows(context, lines) {
    context.strokeStyle = context.fillStyle = colour("ink");
    context.lineWidth = 1;
    context.globalAlpha = lines.length > MOST_LINES / 4 ? 0.45 : 0.8;
    for (const { x0, y0, x1, y1 } of lines) {
        const angle = Math.atan2(y1 - y0, x1 - x0);
        context.beginPath();
        context.moveTo(x0, y0);
        context.lineTo(x1, y1);
        context.stroke();
        context.beginPath();
        context.moveTo(x1, y1);
        for (const side of [-0.38, 0.38])
            context.lineTo(x1 - 8 * Math.cos(angle + side), y1 - 8 * Math.sin(angle + side));
        context.fill();
    }
    context.globalAlpha = 1;
}

/** @param {CanvasRenderingContext2D} context @param {Panel} panel */
function drawSelection(context, panel) {
    context.strokeStyle = colour("accent");
    context.lineWidth = 2;
    if (panel.cursor) {
        const { place, moment: at } = panel.cursor;
        const { begin, end } = panel.laneAt(place).track.itemAt(at) ?? { begin: at, end: at };
        const left = Math.max(panel.xOf(begin), 0);
        context.strokeRect(
            left,
            panel.topOf(place),
            Math.min(panel.xOf(end), 2 * innerWidth) - left,
            panel.heightOf(place),
        );
    }
    if (panel.box) {
        const { x0, y0, x1, y1 } = panel.box;
        context.fillStyle = `${colour("accent")}33`;
        context.fillRect(x0, y0, x1 - x0, y1 - y0);
        context.strokeRect(x0, y0, x1 - x0, y1 - y0);
    }
}

/** @param {CanvasRenderingContext2D} context @param {number} left @param {number} width @param {number} height */
function clipBelowAxis(context, left, width, height) {
    context.beginPath();
    context.rect(left, AXIS_HEIGHT, width, height);
    context.clip();
}

/** @param {CanvasRenderingContext2D} context @param {Panel} panel */
export function drawTimeline(context, panel) {
    const { gutter, width, options, window } = panel;
    const height = Math.max(panel.height - AXIS_HEIGHT, 1);
    drawAxis(context, window, gutter, width);
    clipBelowAxis(context, 0, gutter + width, height);
    const columns = new Columns(window, width, height, panel.highlights);
    for (const place of panel.placesInView())
        columns.paint(panel.laneAt(place).track, panel.topOf(place) - AXIS_HEIGHT, panel.heightOf(place), options);
    columns.drawOn(context, gutter, AXIS_HEIGHT);
    drawRowLabels(context, panel);

    clipBelowAxis(context, gutter, width, height);
    context.font = `12px ${FONT}`;
    if (panel.rowHeight >= LOWEST_STACKED) for (const place of panel.placesInView()) drawCalls(context, panel, place);
    if (options.path) drawPathLinks(context, panel);
    const arrows = options.messages ? layOutArrows(panel) : { crossing: 0, lines: [] };
    drawArrows(context, arrows.lines);
    drawSelection(context, panel);
    return arrows;
}
