import { connections } from "./client.js";
import * as layouts from "./layouts.js";
import * as structs from "./structs.js";

const MOST_PENDING = 256;

/**
 * Runs the actor that the player possesses ahead of the server. In each frame, after the client's
 * update(), call reconcile(), and then send() while `client.inputDue`. Draw it at `client.pose()`.
 * @template {import("./types.js").Types} T
 * @template {keyof T["inputs"]} Input
 */
export class Predictor {
  /** A correction is drawn over this time, and not at once. */
  easeSeconds = 0;
  #client;
  #connection;
  #input;
  #steps;
  #actor = 0;
  /** @type {import("./catalogue.js").Entry | undefined} The class whose step it runs. */
  #entry;
  /** @type {any} Before the first of `#pending`. */
  #settled;
  /** @type {any} */
  #previous;
  /** @type {any} */
  #current;
  /** @type {{number: bigint, input: any, state: any}[]} */
  #pending = [];
  #forgotten = 0n;

  /**
   * @param {import("./client.js").Client<T>} client
   * @param {Input} input
   * @param {{[Name in keyof T["classes"]]?:
   *   (state: T["classes"][Name], input: T["inputs"][Input]) => void}} steps
   *   For each class that the player may possess, what the server does to it with one input.
   */
  constructor(client, input, steps) {
    this.#client = client;
    this.#connection = /** @type {import("./connection.js").Connection} */ (
      connections.get(client));
    const { catalogue } = this.#connection;
    this.#input = catalogue.find("input", input);
    this.#steps = new Map(Object.entries(steps).map(([name, step]) =>
      [catalogue.find("class", name), /** @type {Function} */ (step)]));
  }

  /**
   * After the last input. Undefined unless it is running that class's step.
   * @template {keyof T["classes"]} Name
   * @param {Name} className
   * @returns {Readonly<T["classes"][Name]> | undefined}
   */
  state(className) {
    return this.#entry?.name === className ? this.#current : undefined;
  }

  /** Takes the server's word, and replays the later inputs. Returns whether it differed. */
  reconcile() {
    const { native } = this.#connection;
    return native.scope(() => {
      const { applied } = this.#follow();
      if (!this.#entry) {
        return false;
      }
      while (this.#pending.length > 0 && this.#pending[0].number <= applied) {
        this.#settled = this.#pending.shift()?.state;
      }
      const [state, corrected] = [this.#put(this.#settled), native.allocate(4)];
      if (applied >= this.#forgotten) {
        this.#invoke("reconcile", state, BigInt(this.#entry.layout.size), corrected);
      }
      const isCorrected = layouts.flag.read(native, corrected);
      if (isCorrected) {
        this.#previous = this.#current = this.#settled = this.#entry.layout.read(native, state);
        this.#pending.forEach((entry) => (entry.state = this.#advance(entry.input)));
      }
      this.#show(isCorrected ? this.easeSeconds : 0);
      return /** @type {boolean} */ (isCorrected);
    });
  }

  /** Sends an input, and steps ahead by it. @param {Partial<T["inputs"][Input]>} input */
  send(input) {
    const { native, handle } = this.#connection;
    const { key, layout } = this.#input;
    return native.scope(() => {
      const at = layouts.put(native, layout, input);
      const status = native.status(
        native.exports.throng_client_send_input(handle, 0, key, at, BigInt(layout.size)));
      const { sent } = this.#follow();
      if (status === "ok" && this.#entry) {
        if (this.#pending.length === MOST_PENDING) {
          [{ number: this.#forgotten, state: this.#settled }] = this.#pending.splice(0, 1);
        }
        const rounded = layout.read(native, at);
        this.#pending.push({ number: sent, input: rounded, state: this.#advance(rounded) });
        this.#show(0);
      }
      return status;
    });
  }

  /** @returns {{sent: bigint, applied: bigint}} */
  #follow() {
    const { native, handle } = this.#connection;
    const at = structs.putSized(native, structs.inputProgress);
    native.check(native.exports.throng_client_get_input_progress(handle, 0, at));
    const progress = structs.inputProgress.read(native, at);
    if (progress.actor !== this.#actor) {
      const name = this.#client.info(progress.actor)?.className;
      this.#actor = progress.actor;
      this.#entry = name === undefined ? name : this.#connection.catalogue.find("class", name);
      while (this.#entry && !this.#steps.has(this.#entry)) {
        this.#entry = this.#entry.base;
      }
      this.#settled = this.#entry && this.#client.get(progress.actor, this.#entry.name);
      this.#previous = this.#current = this.#settled;
      this.#pending = [];
      this.#forgotten = 0n;
    }
    return progress;
  }

  /** @param {any} input */
  #advance(input) {
    this.#previous = this.#current;
    this.#current = structuredClone(this.#current);
    this.#steps.get(/** @type {any} */ (this.#entry))?.(this.#current, input);
    return this.#current;
  }

  /** @param {number} easeSeconds */
  #show(easeSeconds) {
    this.#invoke("show_prediction", this.#put(this.#previous), this.#put(this.#current),
      BigInt(this.#entry?.layout.size ?? 0), easeSeconds);
  }

  /** @param {any} state */
  #put(state) {
    return layouts.put(this.#connection.native, /** @type {any} */ (this.#entry).layout, state);
  }

  /** @param {string} name @param {unknown[]} args Those after the actor and its class. */
  #invoke(name, ...args) {
    const { native, handle } = this.#connection;
    const actor = layouts.put(native, layouts.actor, this.#actor);
    native.check(native.exports[`throng_client_${name}`](handle, actor, this.#entry?.key, ...args));
  }
}
