// Turns a track into pixels. Each column of pixels shows how its time is shared among the activities.
import { DIMMED, GPU_WAITS, LAYERS, PATH, UNTRACED, WAITS } from "./activities.js";
import { channels, colour } from "./canvas.js";

/** Rows below this height blend their colours, as there is no room to stack them. */
export const LOWEST_STACKED = 9;
const PATH_HEIGHT = 3;
const MOST_SHARP_EDGES = 6;

/** @param {number} red @param {number} green @param {number} blue */
function pixel(red, green, blue) {
    return (0xff << 24) | (blue << 16) | (green << 8) | red;
}

/** @param {number} under a pixel @param {number[]} over @param {number} part */
function mix(under, over, part) {
    const rest = 1 - part;
    return pixel(
        (under & 0xff) * rest + over[0] * part,
        ((under >> 8) & 0xff) * rest + over[1] * part,
        ((under >> 16) & 0xff) * rest + over[2] * part,
    );
}

/**
 * The pixels of a row that its activities take. Above them runs the critical path.
 * @param {number} height
 */
export function bodyOf(height) {
    const top = height < LOWEST_STACKED ? 0 : PATH_HEIGHT + 1;
    return { top, height: height - top - (height < LOWEST_STACKED ? 0 : Math.ceil(height / 12)) };
}

export class Columns {
    /**
     * @param {Interval} window
     * @param {number} width
     * @param {number} height
     * @param {boolean} highlights whether only the labels that are not dimmed keep their colour
     */
    constructor(window, width, height, highlights) {
        this.window = window;
        this.highlights = highlights;
        this.width = width;
        this.scale = width / (window.end - window.begin);
        this.shares = LAYERS.map(() => new Float32Array(width));
        this.edges = new Uint32Array(width);
        this.colours = LAYERS.map((layer) => channels(colour(layer.colour)));
        const [red, green, blue] = channels(colour("card"));
        this.background = pixel(red, green, blue);
        this.image = new ImageData(width, height);
        this.pixels = new Int32Array(this.image.data.buffer);
    }

    /** @param {number} layer @param {number} begin @param {number} end @param {number} share */
    add(layer, begin, end, share) {
        const shares = this.shares[layer];
        const right = Math.min((end - this.window.begin) * this.scale, this.width);
        for (let x = Math.max((begin - this.window.begin) * this.scale, 0); x < right; x = Math.floor(x) + 1)
            shares[Math.floor(x)] += share * (Math.min(Math.floor(x) + 1, right) - x);
    }

    /**
     * Notes where one call or gap gives way to another.
     * @param {number} moment
     */
    addEdge(moment) {
        this.edges[Math.floor((moment - this.window.begin) * this.scale)]++;
    }

    /**
     * Where calls stand alone, each takes whole columns. Part of a column would make it look like a spike.
     * @param {number[]} layers
     */
    sharpen(layers) {
        const { edges, shares } = this;
        for (let x = 0; x < this.width; x++) {
            if (
                edges[x] === 0 ||
                edges.subarray(Math.max(x - 2, 0), x + 3).reduce((sum, count) => sum + count) > MOST_SHARP_EDGES
            )
                continue;
            const weight = (/** @type {number} */ layer) =>
                shares[layer][x] * (layer === UNTRACED || layer === DIMMED ? 1e-9 : 1);
            const winner = layers.reduce((best, layer) => (weight(layer) > weight(best) ? layer : best));
            for (const layer of layers) shares[layer][x] = Number(layer === winner && shares[layer][x] > 0);
        }
    }

    /**
     * @param {Track} track
     * @param {number} top
     * @param {number} height
     * @param {{waits: boolean, path: boolean}} shown
     */
    paint(track, top, height, shown) {
        for (const shares of this.shares) shares.fill(0);
        this.edges.fill(0);
        track.addTo(this);
        // What is not traced goes last, so that the rest rises from the floor.
        const layers = [...track.layers.filter((layer) => layer > UNTRACED && layer < WAITS), DIMMED, UNTRACED];
        if (height >= LOWEST_STACKED) this.sharpen(layers);
        const body = bodyOf(height);
        const bottom = top + body.top + body.height;
        if (height < LOWEST_STACKED) this.blend(layers, top, bottom);
        else this.stack(layers, bottom, body.height);
        // A thin row has no room for strips. Waits for a rank tint it, and the others show in its colours anyway.
        const strip = bottom - Math.min(Math.ceil(height / 8), 4);
        if (shown.waits && height < LOWEST_STACKED) this.overlay(WAITS, top, bottom, (share) => 0.7 * share);
        if (shown.waits && height >= LOWEST_STACKED) {
            this.overlay(GPU_WAITS, strip + 1, bottom, (share, x) => (x % 6 < 3 ? share : 0));
            this.overlay(WAITS, strip, bottom, (share) => share);
        }
        if (shown.path) this.overlay(PATH, top, top + Math.min(PATH_HEIGHT, height), Math.sqrt);
    }

    /** @param {number} x @param {number} top @param {number} bottom @param {number} value */
    fill(x, top, bottom, value) {
        for (let y = Math.max(top, 0); y < bottom && y < this.image.height; y++)
            this.pixels[y * this.width + x] = value;
    }

    /** @param {number[]} layers @param {number} top @param {number} bottom */
    blend(layers, top, bottom) {
        for (let x = 0; x < this.width; x++) {
            let value = this.background;
            let weight = 1;
            for (const layer of layers) weight -= this.shares[layer][x];
            weight = Math.max(weight, 0);
            for (const layer of layers) {
                const share = this.shares[layer][x];
                if (share > 0) value = mix(value, this.colours[layer], share / (weight += share));
            }
            this.fill(x, top, bottom, value);
        }
    }

    /**
     * Whatever happened at all gets a pixel.
     * @param {number[]} layers
     * @param {number} bottom
     * @param {number} height
     */
    stack(layers, bottom, height) {
        for (let x = 0; x < this.width; x++) {
            let filled = 0;
            let sum = 0;
            for (const layer of layers) {
                const share = this.shares[layer][x];
                if (share === 0) continue;
                sum += share;
                const level = Math.min(Math.max(Math.round(sum * height), filled + 1), height);
                this.fill(x, bottom - level, bottom - filled, mix(0, this.colours[layer], 1));
                filled = level;
            }
        }
    }

    /**
     * @param {number} layer
     * @param {number} top
     * @param {number} bottom
     * @param {(share: number, x: number) => number} opacityOf
     */
    overlay(layer, top, bottom, opacityOf) {
        const shares = this.shares[layer];
        for (let y = Math.max(top, 0); y < bottom && y < this.image.height; y++) {
            for (let x = 0, at = y * this.width; x < this.width; x++, at++)
                if (shares[x] > 0)
                    this.pixels[at] = mix(
                        this.pixels[at] || this.background,
                        this.colours[layer],
                        Math.min(opacityOf(shares[x], x), 1),
                    );
        }
    }

    /** @param {CanvasRenderingContext2D} context @param {number} left @param {number} top */
    drawOn(context, left, top) {
        const buffer = new OffscreenCanvas(this.width, this.image.height);
        buffer.getContext("2d")?.putImageData(this.image, 0, 0);
        context.drawImage(buffer, left, top);
    }
}
