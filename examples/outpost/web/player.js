// One player's side of the game: prediction, and what there is to draw.
import { Predictor } from "throng";
import {
  ARROW_SPEED, REACH, TREE_COUNT, ahead, distance, drive, treeAt, walk,
} from "./rules.js";

/** @typedef {import("throng").Vec3} Vec3 */
/** @typedef {{move: Vec3, aim: number, shoots: boolean}} Wish */
/**
 * @typedef {{actor: number, kind: string, x: number, y: number, turn: number, state: any}} Thing
 */

export class Player {
  hero = 0;
  notice = "Connecting";
  /** @type {string[]} */
  news = [];
  corrections = 0;
  isCrossing = false;
  /** @type {{name: string, border: number} | undefined} Only a server of a cluster has one. */
  signpost;
  /** @type {Map<number, string>} The class of each actor. */
  #kinds = new Map();
  /** @type {Map<number, {from: Vec3, aim: number, at: number}>} By prediction. */
  #shots = new Map();
  #predictor;

  /** @param {import("throng").Client} client */
  constructor(client) {
    this.client = client;
    this.#predictor = new Predictor(client, "controls", { hero: walk, cart: drive });
    this.#predictor.easeSeconds = 0.2;
    client.on("level", () => {
      for (let key = 1; key <= TREE_COUNT; ++key) {
        client.place(key, "tree", treeAt(key));
      }
    });
    client.on("spawn", ({ actor, className }) => {
      this.#kinds.set(actor, className);
      this.signpost = className === "signpost" ? client.get(actor, className) : this.signpost;
    });
    client.on("despawn", ({ actor }) => this.#kinds.delete(actor));
    client.on("owner", ({ actor, className, owned }) => {
      this.hero = className === "hero" && owned ? actor : this.hero;
    });
    client.onCall("news", ({ text }) => (this.news = [...this.news.slice(-3), text]));
    client.on("message", ({ bytes }) =>
      (this.notice = `Place in the queue: ${new TextDecoder().decode(bytes)}`));
    client.on("viewComplete", () => Object.assign(this, { notice: "", isCrossing: false }));
    client.on("redirect", () => {
      Object.assign(this, { hero: 0, isCrossing: true }); // The next server has ids of its own.
      this.#shots.clear();
    });
    client.on("linkLost", () => (this.notice = "Reconnecting"));
    client.on("linkResumed", () => (this.notice = ""));
    client.on("disconnect", ({ reason, text }) =>
      Object.assign(this, { notice: `${reason}: ${text}`, isCrossing: false }));
  }

  /** One frame. @param {() => Wish} wish Asked once for each tick's input. */
  update(wish) {
    this.client.update();
    this.corrections += this.#predictor.reconcile() ? 1 : 0;
    while (this.client.inputDue) {
      this.#send(wish());
    }
    this.client.flush();
  }

  /** @param {Wish} wish */
  #send({ move, aim, shoots }) {
    const onFoot = this.#predictor.state("hero");
    let arrow = 0;
    if (onFoot && this.client.info(this.hero)?.parent) {
      this.#predictor.send({ aim: onFoot.yaw }); // A passenger sits still.
      return;
    }
    if (onFoot && shoots && onFoot.busy_ticks === 0) {
      arrow = this.client.predictSpawn();
      this.#shots.set(arrow, { from: onFoot.position, aim, at: performance.now() });
    }
    this.#predictor.send({ move: onFoot ? move : { ...move, x: -move.x }, aim, arrow });
  }

  /** All that is to be drawn. @returns {Thing[]} */
  things() {
    const { actors, data } = this.client.poses();
    const things = actors.map((actor, index) => {
      const [x, y, , , , z, w] = data.subarray(7 * index);
      const kind = this.#kinds.get(actor) ?? "";
      return { actor, kind, x, y, turn: 2 * Math.atan2(z, w), state: this.client.get(actor, kind) };
    });
    // The player's own arrows fly from the click. The server says only when they end.
    for (const [prediction, { from, aim, at }] of this.#shots) {
      const actor = this.client.predictedSpawn(prediction);
      const seconds = (performance.now() - at) / 1000;
      const twin = things.findIndex((thing) => thing.actor === actor);
      things.splice(twin, twin < 0 ? 0 : 1);
      if (actor === undefined) {
        this.#shots.delete(prediction);
      } else if (seconds < 1) {
        const { x, y } = ahead(from, aim, ARROW_SPEED * seconds);
        things.push({ actor, kind: "arrow", x, y, turn: (aim * Math.PI) / 180, state: {} });
      }
    }
    return things;
  }

  /** What E would use. @param {Thing[]} things */
  target(things) {
    const here = this.client.pose(this.hero)?.position;
    const way = (/** @type {Thing} */ { x, y }) => (here ? distance(here, { x, y, z: 0 }) : REACH);
    return things
      .filter((thing) => ["tree", "chest", "gate", "cart"].includes(thing.kind))
      .filter((thing) => way(thing) < REACH - 0.2)
      .sort((left, right) => way(left) - way(right))
      .at(0);
  }
}
