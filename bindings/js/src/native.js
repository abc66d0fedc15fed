// One instance of the WebAssembly module, whose exports are the C API.
import { ThrongError, expect } from "./error.js";

const STATUSES = ["ok", "", "gone", "too_large", "queue_full", "not_owner", "unsupported"];
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();

/** @type {Promise<WebAssembly.Module> | undefined} */
let ownModule;

/**
 * Imports a module that only Node.js has, without a bundler following it.
 * @param {string} name
 */
export const importOnNode = (name) => import(/* @vite-ignore */ /* webpackIgnore: true */ name);

async function compileOwn() {
  const url = new URL("./throng.wasm", import.meta.url);
  if (url.protocol === "file:") {
    return WebAssembly.compile(await (await importOnNode("node:fs/promises")).readFile(url));
  }
  const response = await fetch(url);
  if (!response.ok) {
    throw new ThrongError("no_module", `${url} gave ${response.status}`);
  }
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Native {
  /** @type {Record<string, any>} */
  exports = {};
  /** @type {DataView} */
  #view = new DataView(new ArrayBuffer(0));
  #isGrown = true;
  /** @type {number[]} */
  #scratch = [];

  /** @param {BufferSource | WebAssembly.Module} [wasm] */
  static async load(wasm) {
    const own = () => (ownModule ??= compileOwn().catch((error) => {
      ownModule = undefined;
      throw error;
    }));
    const module = wasm instanceof WebAssembly.Module ? wasm
      : await (wasm ? WebAssembly.compile(/** @type {BufferSource} */ (wasm)) : own());
    const native = new Native();
    native.exports = (await WebAssembly.instantiate(module, native.#imports(module))).exports;
    native.exports._initialize();
    return native;
  }

  /** @param {WebAssembly.Module} module */
  #imports(module) {
    /** @type {Record<string, Function>} */
    const given = {
      emscripten_notify_memory_growth: () => (this.#isGrown = true),
      randombytes_stir: () => {},
      randombytes_buf: (/** @type {number} */ at, /** @type {number} */ size) =>
        crypto.getRandomValues(this.bytes(at, size)),
      clock_time_get: (/** @type {number[]} */ ...[, , at]) => {
        this.view.setBigUint64(at, BigInt(Math.round((performance.now() + 3.6e6) * 1e6)), true);
        return 0;
      },
      environ_sizes_get: (/** @type {number[]} */ ...places) => {
        places.forEach((at) => this.view.setUint32(at, 0, true));
        return 0;
      },
      environ_get: () => 0,
    };
    /** @type {Record<string, Record<string, Function>>} */
    const imports = {};
    // The rest are for sockets and threads, which this client never has.
    for (const { module: from, name } of WebAssembly.Module.imports(module)) {
      (imports[from] ??= {})[name] = given[name] ?? (() => {
        throw new ThrongError("internal", `the module called ${name}()`);
      });
    }
    return imports;
  }

  get view() {
    if (this.#isGrown) {
      this.#view = new DataView(this.exports.memory.buffer);
      this.#isGrown = false;
    }
    return this.#view;
  }

  /** The module's own memory: valid until the next call into it. @param {number[]} range */
  bytes(...[at, size]) {
    return new Uint8Array(/** @type {ArrayBuffer} */ (this.view.buffer), at, size);
  }

  /** @param {number} at @param {number} size */
  text(at, size) {
    return decoder.decode(this.bytes(at, size));
  }

  /** Zeros, until the enclosing scope() ends. @param {number} size */
  allocate(size) {
    const at = this.exports.calloc(1, size + 1) >>> 0;
    if (at === 0) {
      throw new ThrongError("out_of_memory", `for ${size} bytes`);
    }
    this.#scratch.push(at);
    return at;
  }

  /** A copy with a 0 after it, as allocate() gives. @param {string | Uint8Array} value */
  copy(value) {
    const bytes = typeof value === "string" ? encoder.encode(value) : value;
    expect(bytes instanceof Uint8Array, "a string or a Uint8Array", value);
    const at = this.allocate(bytes.length);
    this.bytes(at, bytes.length).set(bytes);
    return { at, size: bytes.length };
  }

  /**
   * @template Result
   * @param {() => Result} body
   */
  scope(body) {
    const kept = this.#scratch.length;
    try {
      return body();
    } finally {
      while (this.#scratch.length > kept) {
        this.exports.free(this.#scratch.pop());
      }
    }
  }

  /**
   * Whether a function had something to give. Throws for any error but a stale id.
   * @param {number} status
   */
  found(status) {
    return status !== -2 && this.check(status) === 0;
  }

  /** Throws for any error. @param {number} status */
  check(status) {
    if (status < 0) {
      const at = this.exports.throng_last_error();
      const text = this.text(at, new Uint8Array(this.view.buffer, at).indexOf(0));
      throw new ThrongError(STATUSES[-status] || "refused", text.replace(/^throng_\w+: /, ""));
    }
    return status;
  }

  /** Throws only for a misuse. @param {number} status */
  status(status) {
    return /** @type {import("./types.js").Status} */ (STATUSES[-status] || this.check(status));
  }
}
