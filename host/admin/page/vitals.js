// The totals in the header, and the two plots.
import { reasonOf, request } from "./api.js";
import { byId, terms } from "./dom.js";
import { Plot, sum } from "./plot.js";
import { byteRate, milliseconds, short, whole } from "./units.js";

/** @import { Status } from "./api.js" */

export class Vitals {
  /** @type {Status | null} */
  status = null;
  #steps = new Plot("steps", {
    series: [
      ["read", "#4fb3a0"],
      ["game", "#e8b558"],
      ["freeze", "#e8788f"],
      ["index", "#b69cff"],
      ["write", "#4f8fdb"],
    ],
    stacked: true,
    axisText: (value) => `${short(value)} ms`,
    legendText: (value) => value.toFixed(2),
  });
  #bandwidth = new Plot("bandwidth", {
    series: [
      ["out", "#6cb6ff"],
      ["in", "#54d6a0"],
    ],
    stacked: false,
    axisText: byteRate,
    legendText: byteRate,
  });

  async refresh() {
    try {
      this.#show((await request(`status?after=${this.status?.tick ?? 0}`)).json());
      byId("link").className = "live";
      byId("link").textContent = "live";
    } catch (error) {
      byId("link").className = "";
      byId("link").textContent = reasonOf(error);
      throw error;
    }
  }

  /** @param {Status} status */
  #show(status) {
    const before = this.status ?? status;
    this.status = status;
    for (const [tick, ...microseconds] of status.steps) {
      this.#steps.add(tick / status.tick_rate, microseconds.map((time) => time / 1000));
    }
    const seconds = (status.tick - before.tick) / status.tick_rate;
    const bytes = [
      status.bytes_sent - before.bytes_sent,
      status.bytes_received - before.bytes_received,
    ];
    if (seconds > 0 && Math.min(...bytes) >= 0) {
      this.#bandwidth.add(status.tick / status.tick_rate, bytes.map((count) => count / seconds));
    }
    const periodMs = 1000 / status.tick_rate;
    this.#steps.draw(periodMs);
    this.#bandwidth.draw();

    const game = [status.game, status.level].filter(Boolean).join(" / ");
    document.title = `${game} · Throng`;
    byId("game").textContent = game;
    const tickMs = sum(this.#steps.recent());
    const slowestMs = Math.max(0, ...this.#steps.samples.map(({ values }) => sum(values)));
    byId("totals").replaceChildren(
      ...terms([
        ["Players", whole(status.players)],
        ["Actors", whole(status.actors)],
        [`Tick at ${status.tick_rate} Hz`, milliseconds(tickMs)],
        ["Slowest tick", milliseconds(slowestMs)],
        ["Load", `${whole((100 * tickMs) / periodMs)}%`],
        ["Skipped ticks", whole(status.skipped_ticks)],
        ["Sent", byteRate(this.#bandwidth.recent()[0])],
      ]),
    );
  }
}
