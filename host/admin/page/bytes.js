// Bytes by class, field and call. Counting slows the tick, so it waits to be asked for.
import { request } from "./api.js";
import { classColour, colours } from "./colours.js";
import { byId, make } from "./dom.js";
import { byteRate } from "./units.js";

/**
 * @typedef {{name: string, bytes: number, fields?: Count[]}} Count
 * @typedef {{seconds: number, classes: Count[], calls: Count[]}} Counts
 */

/** The rates are means over this many readings. */
const readingsKept = 5;

/**
 * @param {Count[]} now
 * @param {Count[]} before
 * @param {number} seconds
 * @returns {Count[]} In bytes a second.
 */
function rates(now, before, seconds) {
  return now.map(({ name, bytes, fields = [] }, i) => ({
    name,
    bytes: (bytes - before[i].bytes) / seconds,
    fields: rates(fields, before[i].fields ?? [], seconds),
  }));
}

/**
 * @template {Count} T
 * @param {T[]} counts
 */
const largestFirst = (counts) =>
  counts.filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);

export class ByteTable {
  #on = false;
  /** @type {Counts[]} */
  #readings = [];

  constructor() {
    byId("count").addEventListener("click", () => this.#switch(!this.#on));
    this.#switch(false);
  }

  /** @param {boolean} on */
  #switch(on) {
    this.#on = on;
    this.#readings = [];
    byId("count").ariaPressed = String(on);
    byId("count").textContent = on ? "Counting" : "Count";
    this.#hint(on ? "Measuring…" : "Counting is off, since it slows the tick while it lasts.");
  }

  /** @param {string} text */
  #hint(text) {
    byId("bytes").replaceChildren(make("p", "hint", text));
  }

  async refresh() {
    if (!this.#on) {
      return;
    }
    /** @type {Counts} */
    const now = (await request("bytes")).json();
    // Start again if the server has restarted, or has stopped counting in the meantime.
    const gap = now.seconds - (this.#readings.at(-1)?.seconds ?? NaN);
    const kept = gap > 0 && gap <= 3 ? this.#readings.slice(-readingsKept) : [];
    this.#readings = [...kept, now];
    if (this.#on && kept.length > 0) {
      this.#show(now, kept[0], now.seconds - kept[0].seconds);
    }
  }

  /**
   * @param {Counts} now
   * @param {Counts} before
   * @param {number} seconds
   */
  #show(now, before, seconds) {
    const classes = rates(now.classes, before.classes, seconds);
    const calls = rates(now.calls, before.calls, seconds);
    const groups = largestFirst([
      ...classes.map((count, index) => ({ ...count, colour: classColour(index) })),
      ...calls.map((count) => ({ ...count, name: `${count.name}()`, colour: colours.faint })),
    ]);
    if (groups.length === 0) {
      this.#hint("Nothing is being sent.");
      return;
    }
    const entries = groups.flatMap((group) =>
      [group, ...largestFirst(group.fields ?? [])].map(({ name, bytes }, i) => {
        const meter = make("div", "meter");
        meter.style.width = `${(100 * bytes) / groups[0].bytes}%`;
        meter.style.background = group.colour;
        const cells = [make("span", "", name), meter, make("span", "", byteRate(bytes))];
        return make("div", i === 0 ? "entry" : "entry field", ...cells);
      }),
    );
    byId("bytes").replaceChildren(...entries);
  }
}
