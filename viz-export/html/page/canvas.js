// Colours, and what every canvas needs.
import { FONT } from "./dom.js";

/** @type {Map<string, string>} */
const colours = new Map();

/** @param {boolean} isDark */
export function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    colours.clear();
    document.dispatchEvent(new Event("themechange"));
}

/** @param {string} name of a variable in theme.css */
export function colour(name) {
    const value = colours.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    colours.set(name, value);
    return value;
}

/** @param {string} hex */
export function channels(hex) {
    return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/**
 * Black or white, whichever reads better on that colour.
 * @param {string} hex
 */
export function inkOn(hex) {
    const [red, green, blue] = channels(hex).map((value) => (value / 255) ** 2.2);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 ? "#10161c" : "#ffffff";
}

/**
 * Draws whenever the element is shown or resized, or the theme changes.
 * @param {HTMLElement} element
 * @param {() => void} draw
 */
export function keepDrawn(element, draw) {
    const drawIfShown = () => element.clientWidth > 0 && draw();
    new ResizeObserver(() => requestAnimationFrame(drawIfShown)).observe(element);
    document.addEventListener("themechange", drawIfShown);
}

/**
 * Clears the canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.imageSmoothingEnabled = false;
    context.font = `12px ${FONT}`;
    context.textBaseline = "middle";
    return context;
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} width */
export function fitText(context, text, width) {
    const whole = context.measureText(text).width;
    if (whole <= width) return text;
    for (let length = Math.floor((text.length * width) / whole); length > 2; length--)
        if (context.measureText(`${text.slice(0, length)}…`).width <= width) return `${text.slice(0, length)}…`;
    return "";
}

/**
 * The first of 1, 2, 5, 10, 20 and so on that is at least that large.
 * @param {number} least
 */
export function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
    return Math.max(least, Math.min(value, most));
}
