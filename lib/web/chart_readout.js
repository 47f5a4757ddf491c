/* The readout: the figures of one place in a chart, chosen by pointer, touch or keyboard. */

import { clamp, htmlElement } from "./chart_elements.js";
import { swatch } from "./chart_legend.js";

/**
 * @typedef {object} Reading
 * @property {string} heading
 * @property {{name: string, value: string, key?: import("./chart_legend.js").Key}[]} rows
 * @property {number} x
 * @property {number} y
 * @property {SVGElement[]} marks Show the place in the chart.
 * @property {string} [href]
 *
 * @typedef {object} Places What can be read in a chart, in the order of the arrow keys.
 * @property {number} count
 * @property {(x: number, y: number) => number} find The place at a point, or -1.
 * @property {(place: number) => Reading} read
 */

/** @param {Reading} reading */
function readingElements({ heading, rows }) {
    const lines = rows.map(({ name, value, key }) => htmlElement("div", {},
        key ? swatch(key) : "", htmlElement("bdi", {}, name), htmlElement("b", {}, value)));
    return [htmlElement("strong", {}, heading), ...lines];
}

/**
 * Where a key leads from a place, which is -1 for none. Undefined for keys that mean nothing here.
 * @param {string} key
 * @param {number} place
 * @param {number} count
 */
function placeAfterKey(key, place, count) {
    const page = Math.ceil(count / 10);
    const move = new Map([
        ["ArrowRight", 1], ["ArrowDown", 1], ["ArrowLeft", -1], ["ArrowUp", -1],
        ["PageDown", page], ["PageUp", -page], ["End", count], ["Home", -count],
    ]).get(key);
    return move === undefined ? undefined : clamp(place + move, 0, count - 1);
}

export class Readout {
    /**
     * @param {HTMLElement} plot Holds the picture, and takes the focus.
     * @param {SVGElement} marks A layer on top of the picture.
     */
    constructor(plot, marks) {
        this.plot = plot;
        this.marks = marks;
        this.box = htmlElement("div", { class: "chart-readout", hidden: "" });
        this.link = htmlElement("a", { tabindex: -1 }, "Open");
        this.spoken = htmlElement("div", { class: "visually-hidden", "aria-live": "polite" });
        /** @type {Places | undefined} */
        this.places = undefined;
        this.place = -1;
        /** @type {{x: number, y: number} | undefined} The pointer, unless the keyboard chose. */
        this.point = undefined;
        this.touched = false;

        plot.append(this.box, this.spoken);
        plot.addEventListener("pointerdown", (event) => this.onPointer(event));
        plot.addEventListener("pointermove", (event) => this.onPointer(event));
        plot.addEventListener("pointerleave", () => this.touched || this.close());
        plot.addEventListener("pointercancel", () => this.close());
        plot.addEventListener("click", (event) => this.onClick(event));
        plot.addEventListener("keydown", (event) => this.onKey(event));
        plot.addEventListener("blur", () => this.close());
        // A tap on the link must not take the focus, which would close the readout under it.
        this.link.addEventListener("mousedown", (event) => event.preventDefault());
    }

    /** @param {Places | undefined} places Those of a new picture. */
    setPlaces(places) {
        this.places = places;
        if (!places) {
            this.close();
        } else if (this.point) {
            this.show(places.find(this.point.x, this.point.y));
        } else {
            this.show(Math.min(this.place, places.count - 1));
        }
    }

    close() {
        this.point = undefined;
        this.show(-1);
    }

    /** @param {number} place */
    show(place) {
        const reading = this.places && place >= 0 ? this.places.read(place) : undefined;
        this.place = place;
        this.box.hidden = !reading;
        this.marks.replaceChildren(...(reading ? reading.marks : []));
        this.link.removeAttribute("href");
        if (reading) {
            this.box.replaceChildren(...readingElements(reading));
            if (reading.href) {
                this.link.href = reading.href;
                this.link.hidden = !this.touched;
                this.box.append(this.link);
            }
            this.moveBeside(reading);
        }
        this.plot.classList.toggle("chart-linked", this.link.hasAttribute("href"));
    }

    /** @param {Reading} reading */
    moveBeside({ x, y }) {
        const { offsetWidth: width, offsetHeight: height } = this.box;
        const room = this.plot.clientWidth;
        const left = clamp(x > room / 2 ? x - width - 14 : x + 14, 0, room - width);
        const covers = left < x && x < left + width;
        const beside = clamp(y - height / 2, 0, this.plot.clientHeight - height);
        const clear = y > height + 14 ? y - height - 14 : y + 14;
        // A Content-Security-Policy forbids style attributes, but not this.
        this.box.style.transform = `translate(${Math.round(left)}px, ${Math.round(covers ? clear : beside)}px)`;
    }

    /** @param {PointerEvent} event */
    onPointer(event) {
        if (!this.places || event.target === this.link) {
            return;
        }
        const corner = this.plot.getBoundingClientRect();
        this.touched = event.pointerType !== "mouse";
        this.point = { x: event.clientX - corner.left, y: event.clientY - corner.top };
        this.show(this.places.find(this.point.x, this.point.y));
    }

    /**
     * A finger cannot hover, so its tap only opens the readout, which holds the link.
     * @param {MouseEvent} event
     */
    onClick(event) {
        if (!this.touched && event.target !== this.link) {
            this.link.click();
        }
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        if (!this.places || event.altKey || event.ctrlKey || event.metaKey) {
            return;
        }
        const place = placeAfterKey(event.key, this.place, this.places.count);
        if (place !== undefined) {
            event.preventDefault();
            this.point = undefined;
            this.show(place);
            this.box.scrollIntoView({ block: "nearest" });
            const { heading, rows } = this.places.read(place);
            this.spoken.textContent = [heading, ...rows.map((row) => `${row.name} ${row.value}`)].join(". ");
        } else if (event.key === "Enter") {
            this.link.click();
        } else if (event.key === "Escape") {
            this.close();
        }
    }
}
