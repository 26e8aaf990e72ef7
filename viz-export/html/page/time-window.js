// The stretch of time in view. The timelines of two runs share one, and so have the same scale.
import { clamp } from "./canvas.js";

export class TimeWindow extends EventTarget {
    /** @param {number} duration */
    constructor(duration) {
        super();
        this.duration = Math.max(duration, 1);
        this.shortest = 1;
        this.begin = 0;
        this.end = this.duration;
    }

    get length() {
        return this.end - this.begin;
    }

    /** @param {number} length */
    allowed(length) {
        return Math.min(Math.max(length, this.shortest), this.duration);
    }

    /** @param {number} begin @param {number} end */
    show(begin, end) {
        const length = this.allowed(end - begin);
        this.begin = clamp((begin + end - length) / 2, 0, this.duration - length);
        this.end = this.begin + length;
        this.dispatchEvent(new Event("change"));
    }

    showAll() {
        this.show(0, this.duration);
    }

    /** @param {number} factor above 1 zooms in @param {number} pivot the moment that stays in its place */
    zoom(factor, pivot = this.begin + this.length / 2) {
        const length = this.allowed(this.length / factor);
        const begin = pivot - ((pivot - this.begin) * length) / this.length;
        this.show(begin, begin + length);
    }

    /** @param {number} distance */
    pan(distance) {
        this.show(this.begin + distance, this.end + distance);
    }

    /** @param {number} moment */
    contains(moment) {
        return this.begin <= moment && moment <= this.end;
    }
}
