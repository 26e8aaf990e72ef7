// The whole run at a glance: what the ranks' main threads and their GPUs did over time.
import { LAYERS, WAITS } from "./activities.js";
import { colour, freshContext, keepDrawn } from "./canvas.js";
import { bodyOf, Columns } from "./columns.js";
import { card, explainOnHover, html, legend } from "./dom.js";
import { AXIS_HEIGHT, drawAxis } from "./timeline-draw.js";
import { BinnedTrack } from "./tracks.js";
import { percent } from "./words.js";

const GUTTER = 38;

/** @param {Band} band @param {number} total */
function legendEntries(band, total) {
    return LAYERS.slice(0, WAITS)
        .map((layer, i) => ({ ...layer, ns: band.totals[i] }))
        .filter(({ ns }) => ns > 0)
        .sort((a, b) => b.ns - a.ns)
        .map((layer) => ({ ...layer, name: `${layer.name} ${percent(layer.ns / total)}` }));
}

/**
 * @param {Run} run
 * @param {import("./time-window.js").TimeWindow} window the timeline's, which a click sets
 * @param {string} title
 */
export function overviewCard(run, window, title) {
    const { binLength, main, gpu } = run.overview;
    const all = { begin: 0, end: window.duration };
    const bands = [
        { name: "CPU", band: main, top: 0, height: 84 },
        { name: "GPU", band: gpu, top: 84, height: 48 },
    ]
        .filter(({ band }) => band.processes > 0)
        .map((each) => ({ ...each, track: new BinnedTrack(each.band.shares, binLength, []) }));
    const height = bands.reduce((sum, band) => sum + band.height, 0);
    const canvas = html("canvas", {
        class: "overview",
        role: "img",
        "aria-label": "Activities over time",
        style: `height: ${AXIS_HEIGHT + height}px`,
    });
    const width = () => Math.max(canvas.clientWidth - GUTTER, 1);
    const momentOf = (/** @type {MouseEvent} */ event) => ((event.offsetX - GUTTER) * all.end) / width();

    keepDrawn(canvas, () => {
        const context = freshContext(canvas);
        const columns = new Columns(all, width(), Math.max(height, 1), false);
        drawAxis(context, all, GUTTER, width());
        for (const band of bands) {
            const body = bodyOf(band.height);
            columns.paint(band.track, band.top, band.height, { waits: false, path: false });
            context.fillStyle = colour("muted");
            context.fillText(band.name, 0, AXIS_HEIGHT + band.top + band.height / 2);
            context.fillStyle = colour("line");
            context.fillRect(GUTTER, AXIS_HEIGHT + band.top + body.top + body.height, width(), 1);
        }
        columns.drawOn(context, GUTTER, AXIS_HEIGHT);
    });
    explainOnHover(
        canvas,
        (event) =>
            bands.find((band) => event.offsetY < AXIS_HEIGHT + band.top + band.height)?.track.itemAt(momentOf(event))
                ?.lines,
    );
    canvas.addEventListener("click", (event) => {
        window.show(momentOf(event) - all.end / 20, momentOf(event) + all.end / 20);
        location.hash = "timeline";
    });

    const mainTime = main.totals.slice(0, WAITS).reduce((sum, ns) => sum + ns, 0);
    const entries = [
        ...legendEntries(main, mainTime),
        ...legendEntries(gpu, (mainTime * gpu.processes) / main.processes),
    ];
    return (
        mainTime > 0 &&
        card(
            title,
            `main threads${gpu.processes ? " and GPU streams" : ""}, as a share of the ranks' time`,
            canvas,
            legend(entries),
        )
    );
}
