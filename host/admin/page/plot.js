import { colours } from "./colours.js";
import { byId, fitCanvas, legendKey, typed } from "./dom.js";
import { roundUp } from "./units.js";

const spanSeconds = 20;
const margin = { left: 62, top: 8, bottom: 18 };

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The last seconds of a few series, as areas. */
export class Plot {
  /** @type {{seconds: number, values: number[]}[]} */
  samples = [];
  #id;
  #options;

  /**
   * @param {string} id Of its canvas.
   * @param {object} options
   * @param {[name: string, colour: string][]} options.series
   * @param {boolean} options.stacked
   * @param {(value: number) => string} options.axisText
   * @param {(value: number) => string} options.legendText
   */
  constructor(id, options) {
    this.#id = id;
    this.#options = options;
  }

  /**
   * @param {number} seconds Of the server's clock.
   * @param {number[]} values
   */
  add(seconds, values) {
    // Start again after a restart or a gap, rather than draw what nobody measured.
    const gap = seconds - (this.samples.at(-1)?.seconds ?? seconds);
    const stale = (/** @type {{seconds: number}} */ first) =>
      gap < 0 || gap > 5 || first.seconds < seconds - spanSeconds;
    while (this.samples.length > 0 && stale(this.samples[0])) {
      this.samples.shift();
    }
    this.samples.push({ seconds, values });
  }

  /** The mean of each series over the last second. */
  recent() {
    const now = this.samples.at(-1)?.seconds ?? 0;
    const last = this.samples.filter(({ seconds }) => seconds >= now - 1);
    return this.#options.series.map(
      (_, i) => sum(last.map(({ values }) => values[i])) / (last.length || 1),
    );
  }

  /** @param {number} [limit] A line is drawn there, if the plot reaches it. */
  draw(limit = Infinity) {
    const { series, stacked, axisText, legendText } = this.#options;
    const recent = this.recent();
    byId(`${this.#id}-legend`).replaceChildren(
      ...series.map(([name, colour], i) => legendKey(colour, name, legendText(recent[i]))),
    );

    const tops = this.samples.map(({ values }) =>
      stacked ? values.map((_, i) => sum(values.slice(0, i + 1))) : values,
    );
    // Rare spikes run off the top, or they would flatten everything else.
    const heights = tops.map((top) => Math.max(...top)).sort((a, b) => a - b);
    const usual = heights[Math.floor(0.95 * heights.length)] ?? 0;
    const most = Math.min(heights.at(-1) ?? 0, 1.5 * usual) || 1;
    const step = roundUp(most / 4);
    const ceiling = step * Math.ceil(most / step);
    const { pen, width, height } = fitCanvas(typed(this.#id, HTMLCanvasElement));
    const floor = height - margin.bottom;
    const row = (/** @type {number} */ value) => floor - (value / ceiling) * (floor - margin.top);
    const column = (/** @type {number} */ age) =>
      width - (age / spanSeconds) * (width - margin.left);

    pen.clearRect(0, 0, width, height);
    pen.textAlign = "right";
    for (let value = 0; value < ceiling + step / 2; value += step) {
      pen.fillStyle = colours.line;
      pen.fillRect(margin.left, Math.round(row(value)), width, 1);
      pen.fillStyle = colours.faint;
      pen.fillText(axisText(value), margin.left - 8, row(value) + 4);
    }
    for (let age = 0; age < spanSeconds; age += 5) {
      pen.fillText(age ? `−${age} s` : "now", column(age) + (age ? 12 : 0), height - 2);
    }

    const now = this.samples.at(-1)?.seconds ?? 0;
    const columns = this.samples.map(({ seconds }) => column(now - seconds));
    for (let i = series.length - 1; i >= 0; i--) {
      const path = new Path2D();
      columns.forEach((at, k) => path.lineTo(at, row(tops[k][i])));
      if (!stacked) {
        pen.strokeStyle = series[i][1];
        pen.lineWidth = 1.5;
        pen.stroke(path);
      }
      path.lineTo(width, floor);
      path.lineTo(columns[0], floor);
      pen.fillStyle = series[i][1] + (stacked ? "" : "24");
      pen.fill(path);
    }
    if (limit <= ceiling) {
      pen.fillStyle = colours.warn;
      pen.fillRect(margin.left, Math.round(row(limit)), width, 1);
      pen.textAlign = "left";
      pen.fillText("tick period", margin.left + 4, Math.max(row(limit) - 4, 10));
    }
  }
}
