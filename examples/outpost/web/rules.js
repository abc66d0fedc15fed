// The same as rules.cpp: the level, and how things move.

/** @typedef {import("throng").Vec3} Vec3 */
/** @typedef {{move: Vec3, aim: number, arrow: number}} Controls */

export const TICK_SECONDS = 1 / 30;
export const REACH = 3;
export const TREE_COUNT = 1600;
export const ARROW_SPEED = 30;
export const RADIANS = Math.PI / 180;
const BOW_TICKS = 20;
/** The speed is sent exactly, so it must be rounded as a C++ float is. */
const TENTH = Math.fround(0.1);

/** @param {Vec3} from @param {Vec3} to */
export const distance = (from, to) => Math.hypot(to.x - from.x, to.y - from.y);

/** @param {Vec3} from @param {number} degrees @param {number} metres */
export const ahead = (from, degrees, metres) => ({
  x: from.x + metres * Math.cos(degrees * RADIANS),
  y: from.y + metres * Math.sin(degrees * RADIANS),
  z: 0,
});

/** @param {number} key */
export const treeAt = (key) => ({
  position: ahead({ x: 0, y: 0, z: 0 }, ((key * 13751) % 36000) / 100, Math.sqrt(260 + 14 * key)),
  wood: 3,
});

/** @param {{position: Vec3, yaw: number, busy_ticks: number}} hero @param {Controls} controls */
export function walk(hero, { move, aim, arrow }) {
  const stride = (6 * TICK_SECONDS) / Math.max(Math.hypot(move.x, move.y), 1);
  hero.position.x += move.x * stride;
  hero.position.y += move.y * stride;
  hero.yaw = aim;
  hero.busy_ticks = arrow && !hero.busy_ticks ? BOW_TICKS : Math.max(hero.busy_ticks - 1, 0);
}

/** @param {{position: Vec3, yaw: number, speed: number}} cart @param {Controls} controls */
export function drive(cart, { move }) {
  cart.speed = Math.fround(cart.speed + Math.fround(Math.fround(16 * move.y - cart.speed) * TENTH));
  cart.yaw += move.x * 3;
  cart.yaw -= 360 * Math.round(cart.yaw / 360);
  cart.position = ahead(cart.position, cart.yaw, cart.speed * TICK_SECONDS);
}
