import { ThrongError } from "./error.js";
import { importOnNode } from "./native.js";

/** Beyond this a datagram is dropped, so that no stale input piles up. */
const MOST_BUFFERED_BYTES = 16 * 1024;
const REOPEN_MS = 1000;

/** Datagrams over a WebSocket, which it opens again whenever that closes. */
export class Socket {
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #isClosed = false;
  #url;
  #onDatagram;

  /**
   * @param {string} url
   * @param {(bytes: Uint8Array) => void} onDatagram
   */
  constructor(url, onDatagram) {
    this.#url = url;
    this.#onDatagram = onDatagram;
  }

  /** Leaves the old socket, which may be on a network that is gone. @param {number} seconds */
  async open(seconds) {
    if (!/^wss?:\/\//.test(this.#url)) {
      throw new ThrongError("unreachable", `"${this.#url}" is no ws:// or wss:// URL`);
    }
    /** @type {typeof WebSocket} */
    const Kind = globalThis.WebSocket ?? (await importOnNode("ws")).WebSocket;
    this.#drop();
    await new Promise((resolve, reject) => {
      const fail = (/** @type {string} */ cause) =>
        reject(new ThrongError("unreachable", `cannot open ${this.#url}: ${cause}`));
      if (this.#isClosed) {
        return fail("the client has disconnected");
      }
      try {
        this.#socket = new Kind(this.#url);
      } catch (error) {
        return fail(String(error));
      }
      this.#timer = setTimeout(() => fail("there is no answer"), seconds * 1000);
      Object.assign(this.#socket, {
        binaryType: "arraybuffer",
        onopen: () => resolve(clearTimeout(this.#timer)),
        onmessage: (/** @type {MessageEvent} */ { data }) => this.#onDatagram(new Uint8Array(data)),
        // A browser tells a page nothing of the cause.
        onerror: (/** @type {ErrorEvent} */ { message }) =>
          fail(message || "check the address, the certificate and the server's websocket.origins"),
        onclose: () => {
          fail("it was closed");
          this.#reopenSoon();
        },
      });
    });
  }

  reopen() {
    this.open(3).catch(() => this.#reopenSoon());
  }

  #reopenSoon() {
    this.#drop();
    if (!this.#isClosed) {
      this.#timer = setTimeout(() => this.reopen(), REOPEN_MS);
    }
  }

  /** @param {Uint8Array<ArrayBuffer>} bytes */
  send(bytes) {
    if (this.#socket?.readyState === 1 && this.#socket.bufferedAmount < MOST_BUFFERED_BYTES) {
      this.#socket.send(bytes);
    }
  }

  close() {
    this.#isClosed = true;
    this.#drop();
  }

  #drop() {
    clearTimeout(this.#timer);
    if (this.#socket) {
      Object.assign(this.#socket, { onopen: null, onmessage: null, onerror() {}, onclose: null });
      this.#socket.close();
      this.#socket = undefined;
    }
  }
}
