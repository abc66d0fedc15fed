// From a throng_event to the name and the body that a listener gets.

const CLOSE_REASONS = ["unknown", "left", "kicked", "timed_out", "server_stopped", "server_full",
  "login_refused", "join_refused", "wrong_game", "client_outdated", "server_outdated",
  "schema_mismatch", "ticket_required", "ticket_invalid", "ticket_expired", "ticket_used",
  "replaced", "redirected", "backlog", "protocol_error", "unreachable", "server_restarted"];
const DESPAWN_REASONS =
  ["destroyed", "out_of_view", "travel", "torn_off", "disconnected", "rejected"];

export const CALL = 6;

/**
 * @typedef {object} Source
 * @property {any} event
 * @property {string} keyName Of the field or channel that the event names.
 * @property {() => object} about
 * @property {() => object} previous
 * @property {() => Uint8Array} bytes
 */

/** @param {string} change */
const item = (change) => (/** @type {Source} */ { event, keyName, about }) =>
  ({ ...about(), field: keyName, change, index: event.index, previousIndex: event.previousIndex });

/** By THRONG_EVENT_*. @type {Record<number, [string, (source: Source) => object]>} */
export const KINDS = {
  2: ["join", () => ({})],
  3: ["join", () => ({})],
  5: ["message", ({ keyName, bytes }) => ({ channel: keyName, bytes: bytes() })],
  8: ["level", ({ event }) => ({ level: event.text })],
  9: ["spawn", ({ event: { placedKey, prediction }, about }) =>
    ({ ...about(), placedKey, prediction })],
  10: ["update", ({ about }) => about()],
  11: ["change", ({ keyName, about, previous }) =>
    ({ ...about(), field: keyName, previous: previous() })],
  12: ["item", item("added")],
  13: ["item", item("changed")],
  14: ["item", item("removed")],
  15: ["subobjectAdd", ({ about }) => about()],
  16: ["subobjectRemove", ({ about }) => about()],
  17: ["owner", ({ event: { code }, about }) =>
    ({ ...about(), owned: code > 0, possessed: code === 2 })],
  18: ["attach", ({ event, about }) => ({ ...about(), parent: event.parent })],
  19: ["pause", ({ event, about }) => ({ ...about(), paused: event.code === 1 })],
  20: ["whole", ({ about }) => about()],
  21: ["placedGone", ({ event }) => ({ placedKey: event.placedKey })],
  22: ["despawn", ({ event, about }) => ({ ...about(), reason: DESPAWN_REASONS[event.code] })],
  23: ["viewComplete", () => ({})],
  25: ["disconnect", ({ event }) =>
    ({ reason: CLOSE_REASONS[event.code] ?? "unknown", text: event.text })],
  26: ["placedBack", ({ event }) => ({ placedKey: event.placedKey })],
  27: ["linkLost", () => ({})],
  28: ["linkResumed", () => ({})],
};

export const EVENT_NAMES = new Set(["redirect", ...Object.values(KINDS).map(([name]) => name)]);
