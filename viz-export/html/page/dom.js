// Builds elements. Strings only ever become text nodes or attribute values, so a name is never markup.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number | undefined>} Attributes */

export const FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif';

/** @template {Element} T @param {T} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        if (value !== undefined) element.setAttribute(name, String(value));
    for (const child of children) if (child) element.append(child);
    return element;
}

/** @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {Attributes} attributes @param {Child[]} children */
export function html(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} text @param {() => void} act @param {string} [label] */
export function button(text, act, label) {
    const element = html("button", { type: "button", "aria-label": label, title: label }, text);
    element.addEventListener("click", act);
    return element;
}

/** @param {string} label @param {(matches: (text: string) => boolean, isEmpty: boolean) => void} search */
export function searchBox(label, search) {
    const input = html("input", { type: "search", placeholder: label, "aria-label": label });
    input.addEventListener("input", () => {
        const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
        search((text) => words.every((word) => text.toLowerCase().includes(word)), words.length === 0);
    });
    return input;
}

/** @param {string} label @param {string[]} choices @param {(index: number) => void} choose */
export function chooser(label, choices, choose) {
    const select = html("select", { "aria-label": label }, ...choices.map((choice) => html("option", {}, choice)));
    select.addEventListener("change", () => choose(select.selectedIndex));
    return select;
}

/** @param {string} title @param {string} note @param {Child[]} children */
export function card(title, note, ...children) {
    const head = html("div", { class: "card-head" }, html("h2", {}, title), note && muted(note));
    return html("section", { class: "card", "aria-label": title }, head, ...children);
}

/**
 * Puts them at the right of its title.
 * @param {HTMLElement} section a card
 * @param {Node[]} controls
 */
export function withControls(section, ...controls) {
    section.firstElementChild?.append(html("span", { class: "spacer" }), ...controls);
    return section;
}

/** @param {Child[]} children */
export function muted(...children) {
    return html("span", { class: "muted" }, ...children);
}

/** @param {Child[]} children */
export function stack(...children) {
    return html("div", { class: "stack" }, ...children);
}

/** @param {Child[]} children */
export function sideBySide(...children) {
    return children.some(Boolean) && html("div", { class: "columns" }, ...children);
}

/** @param {{name: string, colour: string, line?: string}[]} entries */
export function legend(entries) {
    const items = entries.map(({ name, colour, line }) => {
        const style = line ? `border-top: 4px ${line} var(--${colour})` : `background: var(--${colour})`;
        return html("li", {}, html("span", { class: line ? "swatch line" : "swatch", style }), name);
    });
    return html("ul", { class: "legend" }, ...items);
}

/** @param {HTMLElement} element @param {string[]} lines */
export function showLines(element, lines) {
    element.replaceChildren(...lines.map((line) => html("div", {}, line)));
}

/**
 * Says to the keyboard's user, and to a screen reader, what the tooltip says to the mouse's.
 * @param {string} hint
 */
export function detailsLine(hint) {
    return html("div", { class: "details", role: "status", "data-hint": hint });
}

export const tooltip = html("div", { class: "tooltip", role: "tooltip", hidden: "" });

/** @param {HTMLElement | SVGElement} element @param {(event: MouseEvent) => string[] | undefined} describe */
export function explainOnHover(element, describe) {
    element.addEventListener("pointermove", (any) => {
        const event = /** @type {PointerEvent} */ (any);
        const lines = event.buttons ? undefined : describe(event);
        tooltip.hidden = !lines;
        if (!lines) return;
        showLines(tooltip, lines);
        tooltip.style.inset = "0 auto auto 0";
        const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20);
        const fitsBelow = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
        const top = fitsBelow ? event.clientY + 18 : event.clientY - tooltip.offsetHeight - 10;
        tooltip.style.inset = `${Math.max(top, 0)}px auto auto ${Math.max(left, 0)}px`;
    });
    for (const type of ["pointerleave", "wheel"])
        element.addEventListener(type, () => (tooltip.hidden = true), { passive: true });
}

/**
 * Runs the action for a key, unless it is one of the browser's shortcuts.
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions
 */
export function onKeys(element, actions) {
    element.addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
        event.preventDefault();
        actions[event.key]();
    });
}
