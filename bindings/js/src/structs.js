// The structs of throng.h, member for member.
import {
  actor, cString, double, flag, put, quat, span, string, structOf, subobject, uint32, uint64, vec3,
  word,
} from "./layouts.js";

/** @param {Record<string, import("./layouts.js").Layout>} members */
const sized = (members) => structOf({ structSize: uint32, ...members });

/**
 * Like put(), for a struct that starts with its size.
 * @param {import("./native.js").Native} native
 * @param {import("./layouts.js").Layout} layout
 */
export const putSized = (native, layout, value = {}) =>
  put(native, layout, { ...value, structSize: layout.size });

const player = structOf({ slot: uint32, generation: uint32 });

export const pose = structOf({ position: vec3, rotation: quat });
export const drawn = structOf({ actor, classKey: uint32, pose });

export const classOptions = sized({
  base: uint32, subobject: flag, takesInput: flag, interpolated: flag, reserved: uint32,
  extrapolationSeconds: double, rewindSeconds: double, predictable: flag, delayEvents: flag,
});
export const callOptions = sized({
  to: uint32, unreliable: flag, audience: uint32, audienceNumber: uint32, reserved: uint32,
});
export const channelOptions = sized({ unreliable: flag, share: double });
export const fieldOptions = sized({
  container: uint32, maxItems: uint32, structure: uint32, codec: uint32, bits: uint32,
  maxBytes: uint32, audience: uint32, audienceNumber: uint32, notify: uint32, rangeMin: uint64,
  rangeMax: uint64, min: double, max: double, precision: double, customName: cString,
});
export const clientOptions = sized({
  gameVersion: uint32, bytesPerSecond: uint32, manualJoin: flag, ignoreRedirects: flag,
  reportUpdates: flag, maxUpdatesPerFrame: uint32, noKeeperThread: flag, inboxBytes: word,
  connectTimeoutSeconds: double, transport: word,
});
export const login = sized({ reserved: uint32, name: cString, options: string, ticket: cString });
export const faults = sized({
  bytesPerSecond: uint32, lossRatio: double, duplicateRatio: double, reorderRatio: double,
  delaySeconds: double, jitterSeconds: double,
});
export const event = sized({
  kind: uint32, tick: uint64, player, target: subobject, classKey: uint32, playerValue: uint64,
  actorValue: uint64, key: uint32, code: uint32, data: span, text: string, seat: uint32,
  parent: actor, index: uint32, previousIndex: uint32, placedKey: uint64, firstPlayer: player,
  address: span, userId: span, userData: span, gameVersion: uint32, prediction: uint32,
});
export const actorInfo = sized({
  classKey: uint32, userValue: uint64, owner: player, parent: actor, ownership: uint32,
  paused: flag,
});
export const clientInfo = sized({
  state: uint32, serverTime: double, tickRate: uint32, reserved: uint32, interpolatedTime: double,
});
export const inputProgress = sized({
  actor, sent: uint64, applied: uint64, phase: double, due: flag, reserved: uint32,
});
export const stats = sized({
  bytesPerSecond: uint32, roundTripSeconds: double, jitterSeconds: double, lossRatio: double,
  queuedBytes: uint64, datagramsSent: uint64, bytesSent: uint64, datagramsReceived: uint64,
  bytesReceived: uint64,
});
