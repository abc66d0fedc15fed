// Keys, mouse and panels. ?server=URL and ?name=NAME choose where to play, and as whom.
import { Client } from "throng";
import { Player } from "./player.js";
import { RADIANS } from "./rules.js";
import { drawScene } from "./scene.js";

/** @type {Record<string, string>} */
const VERBS = { tree: "chop", chest: "open", gate: "go through", cart: "get on or off" };

const query = new URLSearchParams(location.search);
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const chat = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const client = await Client.create(await (await fetch("schema.json")).json(), { gameVersion: 2 });
const player = new Player(client);
Object.assign(globalThis, { player }); // For the browser's console.

/** @type {Set<string>} */
const held = new Set();
let aim = 0;
let hasClicked = false;
/** @type {import("./player.js").Thing | undefined} */
let target;

function toggleChat() {
  if (chat.value && player.hero) {
    client.call(player.hero, "say", { text: chat.value });
  }
  Object.assign(chat, { value: "", hidden: !chat.hidden });
  chat.focus();
}

addEventListener("keydown", ({ code, repeat }) => {
  if (code === "Enter") {
    toggleChat();
  }
  if (!chat.hidden) {
    return;
  }
  held.add(code);
  if (code === "KeyE" && target && !repeat) {
    client.call(target.actor, "use");
  }
});
addEventListener("keyup", ({ code }) => held.delete(code));
addEventListener("blur", () => held.clear());
addEventListener("pointerdown", () => (hasClicked = true));
addEventListener("pointermove", ({ clientX, clientY }) =>
  (aim = Math.atan2(innerHeight / 2 - clientY, clientX - innerWidth / 2) / RADIANS));
addEventListener("pagehide", () => client.disconnect());

function wish() {
  const axis = (/** @type {string[]} */ [more, less]) => +held.has(more) - +held.has(less);
  const shoots = hasClicked;
  hasClicked = false;
  return { move: { x: axis(["KeyD", "KeyA"]), y: axis(["KeyW", "KeyS"]), z: 0 }, aim, shoots };
}

/** @param {string} id @param {object} properties */
const show = (id, properties) => Object.assign(document.getElementById(id) ?? {}, properties);

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  player.update(wish);
  if (player.isCrossing) {
    target = undefined;
    return; // The last picture stays until the next server has sent its view.
  }
  const { signpost } = player;
  const things = player.things();
  const hero = things.find(({ actor }) => actor === player.hero);
  const chest = things.find(({ kind }) => kind === "chest");
  const isInCave = Boolean(chest && client.info(chest.actor)?.owned);
  target = player.target(things);
  drawScene(canvas, { things, hero, target, isInCave, signpost, seconds: now / 1000 });

  const ping = Math.round(1000 * client.stats.roundTripSeconds);
  const zone = signpost ? `${signpost.name}: ` : "";
  const place = isInCave ? "this cave" : "the camp";
  show("camp", { textContent: chest ? `${chest.state.wood} wood in ${place}` : "Far from camp" });
  show("link", { textContent: `${zone}${things.length} actors in view, ${ping} ms` });
  show("news", { textContent: player.news.join("\n") });
  show("notice", { textContent: player.notice });
  show("health", { value: hero?.state.health ?? 0 });
  show("wood", { value: hero?.state.wood ?? 0 });
  show("use", { textContent: VERBS[target?.kind ?? ""] ?? "use" });
}

requestAnimationFrame(frame);
localStorage.name ??= `Ranger ${Math.floor(Math.random() * 1000)}`;
// A failure also comes as "disconnect", which the player shows.
client.connect(query.get("server") ?? `ws://${location.hostname}:7778`,
  { name: query.get("name") ?? localStorage.name }).catch(() => {});
