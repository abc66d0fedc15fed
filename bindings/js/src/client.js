import { Connection } from "./connection.js";
import * as layouts from "./layouts.js";
import { Native } from "./native.js";
import * as structs from "./structs.js";

/** @typedef {import("./types.js").Actor} Actor */
/** @typedef {import("./types.js").Subobject} Subobject */
/** @typedef {import("./types.js").Types} Types */

const STATES = /** @type {const} */ (
  ["disconnected", "connecting", "loading", "playing", "closing"]);
const POSE_FLOATS = 7;

/** For the Predictor. @type {WeakMap<object, Connection>} */
export const connections = new WeakMap();

/**
 * One connection and its copy of the world. All that it gives out is a copy.
 * @template {Types} [T=Types]
 */
export class Client {
  #connection;
  #native;
  #catalogue;
  #poses = new Float32Array(0);

  /** Use create(). @private @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
    this.#native = connection.native;
    this.#catalogue = connection.catalogue;
    connections.set(this, connection);
  }

  /**
   * @template {Types} [U=Types]
   * @param {import("./types.js").Schema<U>} schema
   * @param {import("./types.js").ClientOptions} [options]
   * @returns {Promise<Client<U>>}
   */
  static async create(schema, options = {}) {
    return new Client(new Connection(await Native.load(options.wasm), schema, options));
  }

  /**
   * Resolves once the player has joined, or rejects with a ThrongError.
   * @param {string} url
   * @param {import("./types.js").Login} [login]
   * @returns {Promise<void>}
   */
  connect(url, login = {}) {
    return this.#connection.connect(url, login);
  }

  /** "disconnect" follows. */
  disconnect(text = "") {
    this.#connection.disconnect(text);
  }

  /** Call it in each frame. While nobody does, as in a hidden tab, it runs by itself. */
  update() {
    this.#connection.update();
  }

  /** Sends this frame's calls and inputs now, and not in the next update(). */
  flush() {
    this.#connection.flush();
  }

  /** With `manualJoin`, says that the level is loaded. */
  join() {
    this.#native.check(this.#invoke("join"));
  }

  /**
   * Returns a function that removes the listener.
   * @template {keyof import("./types.js").Events<T>} Name
   * @param {Name} name
   * @param {(event: import("./types.js").Events<T>[Name]) => void} listener
   */
  on(name, listener) {
    return this.#connection.on(name, listener);
  }

  /**
   * The same for a call from the server. A broadcast's `actor` is 0.
   * @template {keyof T["clientCalls"]} Name
   * @param {Name} name
   * @param {(args: T["clientCalls"][Name], on: {tick: number, actor: Actor, subobject: number})
   *   => void} listener
   */
  onCall(name, listener) {
    return this.#connection.on(`call:${this.#catalogue.find("call", name).name}`,
      ({ args, ...target }) => listener(args, target));
  }

  /**
   * All that are here, or those that are or extend a class.
   * @param {keyof T["classes"]} [className]
   * @returns {Actor[]}
   */
  actors(className) {
    return this.#ask(layouts.array(layouts.actor), "get_actors", () => [this.#key(className)]);
  }

  /** @param {Actor} actor @returns {Subobject[]} */
  subobjects(actor) {
    const list = layouts.array(layouts.subobject);
    return this.#ask(list, "get_subobjects", () => [this.#id(actor)]) ?? [];
  }

  /**
   * Undefined unless it is here.
   * @param {Actor | Subobject} target
   * @returns {{className: keyof T["classes"], parent: Actor, owned: boolean, possessed: boolean,
   *   paused: boolean} | undefined}
   */
  info(target) {
    const info = this.#ask(structs.actorInfo, "get_actor_info", () => [this.#id(target)]);
    return info && {
      className: this.#catalogue.entries[info.classKey].name,
      parent: info.parent,
      owned: info.ownership > 0,
      possessed: info.ownership === 2,
      paused: info.paused,
    };
  }

  /**
   * Its fields, as the server last sent them. Undefined unless it is here, and of that class.
   * @template {keyof T["classes"]} Name
   * @param {Actor | Subobject} target
   * @param {Name} className
   * @returns {T["classes"][Name] | undefined}
   */
  get(target, className) {
    return this.#fields("get", target, className);
  }

  /**
   * The same, with positions, angles and rotations as they are to be drawn.
   * @template {keyof T["classes"]} Name
   * @param {Actor} actor
   * @param {Name} className
   * @returns {T["classes"][Name] | undefined}
   */
  interpolated(actor, className) {
    return this.#fields("get_interpolated", actor, className);
  }

  /**
   * Where to draw it, in the world's frame: interpolated, or where a Predictor has it.
   * @param {Actor} actor
   * @returns {import("./types.js").Pose | undefined}
   */
  pose(actor) {
    return this.#ask(structs.pose, "get_predicted_pose", () => [this.#id(actor)]);
  }

  /**
   * The same for all actors, or those of a class. `data` has seven numbers for each: x, y and z,
   * and the rotation's x, y, z and w. The next call reuses its memory.
   * @param {keyof T["classes"]} [className]
   */
  poses(className) {
    const native = this.#native;
    const { at, size } = this.#ask(layouts.span, "get_poses", () => [this.#key(className)]);
    if (this.#poses.length < size * POSE_FLOATS) {
      this.#poses = new Float32Array(2 * size * POSE_FLOATS);
    }
    const words = structs.drawn.size / 4;
    const floats = new Float32Array(native.view.buffer, at, size * words);
    /** @type {Actor[]} */
    const actors = new Array(size);
    for (let index = 0; index < size; ++index) {
      actors[index] = layouts.actor.read(native, at + index * structs.drawn.size);
      for (let part = 0; part < POSE_FLOATS; ++part) {
        this.#poses[index * POSE_FLOATS + part] = floats[(index + 1) * words - POSE_FLOATS + part];
      }
    }
    return { actors, data: this.#poses.subarray(0, size * POSE_FLOATS) };
  }

  /** What the player steers, or 0. @returns {Actor} */
  get possessed() {
    return this.#ask(layouts.actor, "get_possessed", () => [0]);
  }

  /** @param {number} asset @returns {string} */
  assetName(asset) {
    return this.#ask(layouts.string, "get_asset_name", () => [asset]);
  }

  /**
   * An argument that is left out is zero.
   * @template {keyof T["serverCalls"]} Name
   * @param {Actor | Subobject} target
   * @param {Name} name
   * @param {Partial<T["serverCalls"][Name]>} [args]
   */
  call(target, name, args = {}) {
    const { key, layout } = this.#catalogue.find("call", name);
    return this.#send("call", () => [this.#id(target), key, ...this.#value(layout, args)]);
  }

  /** @param {keyof T["channels"]} channel @param {Uint8Array | string} bytes */
  send(channel, bytes) {
    return this.#send("send", () => {
      const { at, size } = this.#native.copy(bytes);
      return [this.#catalogue.find("channel", channel).key, at, BigInt(size)];
    });
  }

  /** Whether it is time for the next input. @returns {boolean} */
  get inputDue() {
    return this.#ask(structs.inputProgress, "get_input_progress", () => [0]).due;
  }

  /**
   * For a game that does not predict.
   * @template {keyof T["inputs"]} Name
   * @param {Name} name
   * @param {Partial<T["inputs"][Name]>} input
   */
  sendInput(name, input) {
    const { key, layout } = this.#catalogue.find("input", name);
    return this.#send("send_input", () => [0, key, ...this.#value(layout, input)]);
  }

  /**
   * In a listener of "level": an actor that the level has, with the server's values for it.
   * @template {keyof T["classes"]} Name
   * @param {number | bigint} placedKey
   * @param {Name} className
   * @param {Partial<T["classes"][Name]>} state
   */
  place(placedKey, className, state) {
    const { key, layout } = this.#catalogue.find("class", className);
    this.#native.scope(() => this.#native.check(
      this.#invoke("place", BigInt(placedKey), key, ...this.#value(layout, state))));
  }

  /** A number to send to the server, with which it confirms a spawn. @returns {number} */
  predictSpawn() {
    return this.#ask(layouts.uint32, "predict_spawn", () => []);
  }

  /**
   * The actor that confirms it; 0 while there is no answer; undefined once it is refused or gone.
   * @param {number} prediction
   * @returns {Actor | undefined}
   */
  predictedSpawn(prediction) {
    return this.#native.scope(() => {
      const at = this.#native.allocate(layouts.actor.size);
      const isOver = this.#invoke("get_predicted_spawn", prediction, at) < 0;
      return isOver ? undefined : layouts.actor.read(this.#native, at);
    });
  }

  get state() {
    const { state } = this.#ask(structs.clientInfo, "get_info", () => []);
    return this.#connection.isDialling ? "connecting" : STATES[state];
  }

  /** Both times are in ticks.
   * @returns {{tickRate: number, serverTime: number, interpolatedTime: number}} */
  get time() {
    const { tickRate, serverTime, interpolatedTime } =
      this.#ask(structs.clientInfo, "get_info", () => []);
    return { tickRate, serverTime, interpolatedTime };
  }

  /** @returns {{bytesPerSecond: number, roundTripSeconds: number, jitterSeconds: number,
   *   lossRatio: number, bytesSent: bigint, bytesReceived: bigint}} */
  get stats() {
    return this.#ask(structs.stats, "get_stats", () => []);
  }

  /**
   * Worsens the link in each direction, to try a game on a bad one.
   * @param {{lossRatio?: number, delaySeconds?: number, jitterSeconds?: number}} faults
   */
  setFaults(faults) {
    const native = this.#native;
    native.scope(() =>
      native.check(this.#invoke("set_faults", structs.putSized(native, structs.faults, faults))));
  }

  /** @param {string} name @param {unknown[]} args @returns {number} */
  #invoke(name, ...args) {
    return this.#native.exports[`throng_client_${name}`](this.#connection.handle, ...args);
  }

  /**
   * Calls a function whose last argument is its answer.
   * @param {layouts.Layout} layout
   * @param {string} name
   * @param {() => unknown[]} args
   */
  #ask(layout, name, args) {
    const native = this.#native;
    return native.scope(() => {
      const at = native.allocate(layout.size);
      native.view.setUint32(at, layout.size, true); // For a struct that starts with its size.
      return native.found(this.#invoke(name, ...args(), at)) ? layout.read(native, at) : undefined;
    });
  }

  /** @param {string} name @param {() => unknown[]} args */
  #send(name, args) {
    return this.#native.scope(() => this.#native.status(this.#invoke(name, ...args())));
  }

  /** @param {string} name @param {Actor | Subobject} target @param {unknown} className */
  #fields(name, target, className) {
    const wanted = this.#catalogue.find("class", className);
    const info = this.#ask(structs.actorInfo, "get_actor_info", () => [this.#id(target)]);
    /** @type {import("./catalogue.js").Entry | undefined} */
    let own = this.#catalogue.entries[info?.classKey];
    while (own && own !== wanted) {
      own = own.base;
    }
    return own && this.#native.scope(() => {
      const [at, size] = this.#value(wanted.layout, {});
      this.#native.check(this.#invoke(name, this.#id(target), wanted.key, at, size));
      return wanted.layout.read(this.#native, at);
    });
  }

  /** @param {unknown} className */
  #key(className) {
    return className === undefined ? 0 : this.#catalogue.find("class", className).key;
  }

  /** @param {Actor | Subobject} target */
  #id(target) {
    const layout = typeof target === "object" ? layouts.subobject : layouts.actor;
    return layouts.put(this.#native, layout, target);
  }

  /** @param {layouts.Layout} layout @param {unknown} value @returns {[number, bigint]} */
  #value(layout, value) {
    return [layouts.put(this.#native, layout, value), BigInt(layout.size)];
  }
}
