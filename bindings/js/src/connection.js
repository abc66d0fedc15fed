import { Catalogue } from "./catalogue.js";
import { ThrongError } from "./error.js";
import { CALL, EVENT_NAMES, KINDS } from "./events.js";
import { word } from "./layouts.js";
import { Socket } from "./socket.js";
import * as structs from "./structs.js";

const DATAGRAM_BYTES = 1024;
/** A game that has not updated for this long is hidden or busy, and the socket takes over. */
const IDLE_MS = 100;

/** The part of a client that moves datagrams and gives out events. */
export class Connection {
  /** @type {Map<string, Set<(event: any) => void>>} */
  #listeners = new Map();
  /** @type {Socket | undefined} */
  #socket;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  #timer;
  /** @type {{resolve: (value?: any) => void, reject: (error: unknown) => void} | undefined} */
  #joining;
  /** @type {import("./types.js").Login} */
  #login = {};
  #updatedAt = 0;
  #isUpdating = false;
  #timeoutSeconds;
  #transport;
  /** Room for a datagram, its peer and its size. */
  #datagram;

  /**
   * @param {import("./native.js").Native} native
   * @param {import("./types.js").Schema<any>} schema
   * @param {import("./types.js").ClientOptions} options
   */
  constructor(native, schema, options) {
    const { exports } = native;
    this.native = native;
    this.#timeoutSeconds = options.connectTimeoutSeconds || 10;
    this.#datagram = native.allocate(DATAGRAM_BYTES + 16);
    this.catalogue = native.scope(() => new Catalogue(native, schema));
    const made = native.allocate(word.size);
    native.check(exports.throng_transport_create(0, made));
    this.#transport = word.read(native, made);
    const own = { ...options, ignoreRedirects: 1, noKeeperThread: 1, transport: this.#transport };
    native.check(exports.throng_client_create(
      this.catalogue.handle, structs.putSized(native, structs.clientOptions, own), made));
    /** @type {number} */
    this.handle = word.read(native, made);
  }

  /**
   * @param {string} name An event's, or "call:" and a call's.
   * @param {(event: any) => void} listener
   */
  on(name, listener) {
    if (!EVENT_NAMES.has(name) && !name.startsWith("call:")) {
      throw new ThrongError("refused", `there is no event "${name}"; try ${[...EVENT_NAMES]}`);
    }
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /**
   * @param {string} url
   * @param {import("./types.js").Login} login
   */
  connect(url, login) {
    if (this.#socket) {
      return Promise.reject(new ThrongError("refused",
        'this client has a connection; disconnect(), and wait for "disconnect"'));
    }
    return new Promise((resolve, reject) => {
      this.#joining = { resolve, reject };
      this.#dial(url, login);
    });
  }

  /**
   * @param {string} url
   * @param {import("./types.js").Login} login
   */
  async #dial(url, login) {
    const { native } = this;
    const socket = (this.#socket = new Socket(url, (bytes) => this.#receive(bytes)));
    this.#login = login;
    try {
      await socket.open(this.#timeoutSeconds);
      native.scope(() => native.check(native.exports.throng_client_connect(
        this.handle, native.copy("peer#1").at, structs.putSized(native, structs.login, login))));
    } catch (error) {
      if (socket === this.#socket) {
        const { reason, message } = /** @type {ThrongError} */ (error);
        const text = message.slice(reason?.length + 2);
        this.#end(text.includes("not a ticket") ? "ticket_invalid" : reason, text);
      }
      return;
    }
    this.#timer = setInterval(() => this.#keepAlive(), IDLE_MS);
    this.update();
  }

  get isDialling() {
    return this.#socket !== undefined && this.#timer === undefined;
  }

  /** @param {string} text */
  disconnect(text) {
    const { native } = this;
    if (this.#timer !== undefined) {
      native.scope(() =>
        native.exports.throng_client_disconnect(this.handle, native.copy(text).at));
      this.flush();
    } else if (this.#socket) {
      this.#end("left", text);
    }
  }

  /** @param {string} reason @param {string} text */
  #end(reason, text) {
    this.flush();
    clearInterval(this.#timer);
    this.#socket?.close();
    this.#socket = this.#timer = undefined;
    const [url, ticket] = text.split(" ");
    if (reason === "redirected" && /^wss?:\/\//.test(url) && (ticket || !this.#login.ticket)) {
      this.#dial(url, { ...this.#login, ticket });
      this.#emit("redirect", { url });
      return;
    }
    this.#joining?.reject(new ThrongError(reason, text));
    this.#joining = undefined;
    this.#emit("disconnect", { reason, text });
  }

  /** @param {Uint8Array} bytes */
  #receive(bytes) {
    const { native } = this;
    if (bytes.length <= DATAGRAM_BYTES) {
      native.bytes(this.#datagram, bytes.length).set(bytes);
      native.exports.throng_transport_push(
        this.#transport, 1n, this.#datagram, BigInt(bytes.length));
    }
    this.#joining && this.#timer !== undefined ? this.update() : this.#keepAlive();
  }

  #keepAlive() {
    if (performance.now() - this.#updatedAt >= IDLE_MS) {
      this.update();
    }
  }

  update() {
    const { native } = this;
    if (this.#isUpdating) {
      return;
    }
    this.#isUpdating = true;
    this.#updatedAt = performance.now();
    try {
      native.check(native.exports.throng_client_update(this.handle));
      while (native.scope(() => this.#pollOne())) {
        // Polling is what changes the actors.
      }
    } finally {
      this.#isUpdating = false;
      this.flush();
    }
  }

  flush() {
    const { native } = this;
    const [peer, size] = [this.#datagram + DATAGRAM_BYTES, this.#datagram + DATAGRAM_BYTES + 8];
    native.check(native.exports.throng_client_flush(this.handle));
    while (native.found(native.exports.throng_transport_pull(
      this.#transport, peer, this.#datagram, BigInt(DATAGRAM_BYTES), size))) {
      this.#socket?.send(native.bytes(this.#datagram, word.read(native, size)).slice());
    }
  }

  #pollOne() {
    const { native } = this;
    const at = structs.putSized(native, structs.event);
    if (!native.found(native.exports.throng_client_poll(this.handle, at))) {
      return false;
    }
    const event = structs.event.read(native, at);
    const named = this.catalogue.entries[event.key];
    const [name, makeBody] = KINDS[event.kind] ?? [];
    if (event.kind === CALL) {
      this.#emit(`call:${named.name}`,
        { ...this.#subject(event), args: named.layout.read(native, event.data.at) });
    } else if (name === "disconnect") {
      const { reason, text } = /** @type {any} */ (makeBody(this.#source(event)));
      this.#end(reason, text);
    } else if (name === "join") {
      this.#joining?.resolve();
      this.#joining = undefined;
    } else if (name === "linkLost") {
      this.#socket?.reopen();
    }
    if (name !== "disconnect" && this.#listeners.get(name)?.size) {
      this.#emit(name, makeBody(this.#source(event)));
    }
    return true;
  }

  /** @param {any} event */
  #subject({ tick, target }) {
    return { tick: Number(tick), actor: target.actor, subobject: target.key };
  }

  /**
   * @param {any} event
   * @returns {import("./events.js").Source}
   */
  #source(event) {
    const { native } = this;
    const entry = this.catalogue.entries[event.classKey];
    const read = (/** @type {string} */ which) => {
      const at = native.allocate(entry.layout.size);
      const get = native.exports[`throng_client_get_${which}`];
      const status = get(this.handle, entry.key, at, BigInt(entry.layout.size));
      return status === 0 ? entry.layout.read(native, at) : undefined;
    };
    return {
      event,
      keyName: this.catalogue.entries[event.key]?.name,
      about: () => ({ ...this.#subject(event), className: entry.name, state: read("current") }),
      previous: () => read("previous"),
      bytes: () => native.bytes(event.data.at, event.data.size).slice(),
    };
  }

  /** @param {string} name @param {object} body */
  #emit(name, body) {
    for (const listener of [...(this.#listeners.get(name) ?? [])]) {
      try {
        listener(body);
      } catch (error) {
        // It is reported as uncaught, but does not unwind through the socket.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
