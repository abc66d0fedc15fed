/**
 * Names an actor, on the server and on every client. 0 is none.
 * @typedef {number} Actor
 */
/** @typedef {{actor: Actor, key: number}} Subobject */
/** @typedef {{x: number, y: number, z: number}} Vec3 */
/** @typedef {{x: number, y: number, z: number, w: number}} Quat */
/** @typedef {{position: Vec3, rotation: Quat}} Pose */

/**
 * A game's types by name, as `throng schema --to typescript` writes them.
 * @typedef {{[Group in "classes" | "inputs" | "serverCalls" | "clientCalls" | "channels"]:
 *   Record<string, any>}} Types
 */

/**
 * What `throng schema` writes. `types` is only for the type checker.
 * @template {Types} [T=Types]
 * @typedef {{version: number, game: string, classes: any[], calls: any[], channels: any[],
 *   types?: T}} Schema
 */

/**
 * @typedef {object} ClientOptions
 * @property {number} [gameVersion]
 * @property {number} [bytesPerSecond] Less than the server's budget.
 * @property {number} [connectTimeoutSeconds] 10, unless given.
 * @property {boolean} [manualJoin] After each "level", wait for `join()`.
 * @property {boolean} [reportUpdates] Give "update" events.
 * @property {BufferSource | WebAssembly.Module} [wasm] In place of the package's own file.
 */

/** @typedef {{name?: string, options?: string | Uint8Array, ticket?: string}} Login */

/**
 * Whether a call, input or message was queued.
 * @typedef {"ok" | "gone" | "too_large" | "queue_full" | "not_owner" | "unsupported"} Status
 */

/**
 * What an event about an actor has. `subobject` is a key, or 0 for the actor itself.
 * @template {Types} T
 * @typedef {{[Name in keyof T["classes"]]: {tick: number, actor: Actor, subobject: number,
 *   className: Name, state: T["classes"][Name]}}[keyof T["classes"]]} About
 */

/**
 * @template {Types} T
 * @typedef {{
 *   level: {level: string},
 *   join: {},
 *   viewComplete: {},
 *   spawn: About<T> & {placedKey: bigint, prediction: number},
 *   update: About<T>,
 *   change: About<T> & {field: string, previous: About<T>["state"]},
 *   item: About<T> & {field: string, change: "added" | "changed" | "removed", index: number,
 *     previousIndex: number},
 *   subobjectAdd: About<T>,
 *   subobjectRemove: About<T>,
 *   owner: About<T> & {owned: boolean, possessed: boolean},
 *   attach: About<T> & {parent: Actor},
 *   pause: About<T> & {paused: boolean},
 *   whole: About<T>,
 *   despawn: About<T> & {reason: string},
 *   placedGone: {placedKey: bigint},
 *   placedBack: {placedKey: bigint},
 *   message: {channel: keyof T["channels"], bytes: Uint8Array},
 *   linkLost: {},
 *   linkResumed: {},
 *   redirect: {url: string},
 *   disconnect: {reason: string, text: string},
 * }} Events
 */

export {};
