// The ground, the camp, the light, and the actors among them.
import { Brush, noise } from "./brush.js";
import { SPRITES } from "./sprites.js";

/** @typedef {import("./player.js").Thing} Thing */
/**
 * @typedef {{things: Thing[], hero?: Thing, target?: Thing, isInCave: boolean,
 *   signpost?: {border: number}, seconds: number}} Scene
 */

const METRES_ACROSS = 64;
const FIRE = { x: 5, y: 3 };

/** @param {Brush} brush @param {{x: number, y: number}} eye @param {boolean} isInCave */
function drawGround(brush, eye, isInCave) {
  const half = METRES_ACROSS / 2 + 4;
  /** @param {number} step @param {(x: number, y: number, chance: number) => void} draw */
  const scatter = (step, draw) => {
    for (let x = Math.floor((eye.x - half) / step) * step; x < eye.x + half; x += step) {
      for (let y = Math.floor((eye.y - half) / step) * step; y < eye.y + half; y += step) {
        draw(x + step * noise(y, x), y + step * noise(x + 9, y), noise(x, y + step));
      }
    }
  };
  brush.box(isInCave ? "#33303d" : "#557f3e", eye.x, eye.y, 2 * half, 2 * half);
  scatter(5, (x, y, chance) =>
    brush.oval(chance < 0.5 ? "#00200010" : "#e8ff9a0e", x, y, 2 + 3 * chance, 3.4 - 2 * chance));
  if (!isInCave) {
    brush.glow(["#a9895a", "#a9895a00"], 0, 1, 14, 7);
  }
  scatter(2, (x, y, chance) => {
    if (chance < 0.05 || (chance < 0.25 && (isInCave || Math.hypot(x, y - 1) < 10))) {
      brush.oval("#0003", x + 0.06, y - 0.06, 0.26, 0.19);
      brush.oval("#a3a08f", x, y, 0.22, 0.16);
    } else if (!isInCave && Math.hypot(x, y - 1) > 11) {
      brush.polygon("#3d692f", x - 0.2, y, x - 0.25, y + 0.35, x - 0.05, y + 0.1, x, y + 0.5,
        x + 0.08, y + 0.1, x + 0.28, y + 0.35, x + 0.2, y);
      brush.oval(chance > 0.93 ? "#ffe27a" : "#fff", x, y + 0.5, chance > 0.86 ? 0.11 : 0);
    }
  });
}

/** @param {Brush} brush @param {number} seconds */
function drawCamp(brush, seconds) {
  for (const [x, y, turn, hue] of [[-7, 5, -0.6, 8], [-9, -0.5, 0.1, 42], [9.5, 6.5, 0.6, 195]]) {
    brush.at({ x: x + 0.5, y: y - 0.5, turn }, () => brush.box("#0003", 0, 0, 3.9, 3, 0.3));
    brush.at({ x, y, turn }, () => {
      brush.polygon(`hsl(${hue} 52% 60%)`, -1.9, 1.4, 1.9, 1.4, 1.6, 0, -1.6, 0);
      brush.polygon(`hsl(${hue} 48% 42%)`, -1.9, -1.4, 1.9, -1.4, 1.6, 0, -1.6, 0);
      brush.box("#f6eedb", 0, 0, 3.6, 0.1);
    });
  }
  brush.at(FIRE, () => {
    brush.glow(["#ffb24a99", "#ffb24a00"], 0, 0, 7 + 0.3 * Math.sin(9 * seconds));
    brush.oval("#3a2a20", 0, 0, 0.95);
    for (let index = 0; index < 9; ++index) {
      const rise = (0.7 * seconds + index / 9) % 1;
      brush.oval("#8a8478", Math.cos(0.7 * index), Math.sin(0.7 * index), 0.27);
      brush.oval(`hsl(${55 - 45 * rise} 100% ${75 - 22 * rise}% / ${1 - rise})`,
        0.3 * Math.sin(5 * index + 3 * rise), 1.5 * rise - 0.1, 0.55 * (1 - 0.8 * rise));
    }
  });
}

/** @param {HTMLCanvasElement} canvas @param {Scene} scene */
export function drawScene(canvas, { things, hero, target, isInCave, signpost, seconds }) {
  const [width, height] = [innerWidth, innerHeight].map((side) => side * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const brush = new Brush(context);
  const eye = hero ?? { x: 0, y: 0 };
  const scale = Math.max(width, height) / METRES_ACROSS;
  Object.assign(canvas, { width, height });
  context.setTransform(scale, 0, 0, -scale, width / 2 - eye.x * scale, height / 2 + eye.y * scale);

  drawGround(brush, eye, isInCave);
  if (!isInCave) {
    drawCamp(brush, seconds);
  }
  for (let step = -16; signpost && !isInCave && step <= 16; ++step) {
    brush.box("#f6eedb66", signpost.border, 2 * (Math.round(eye.y / 2) + step), 0.12, 1);
  }
  for (const [marked, colour, radius] of /** @type {const} */ (
    [[target, "#fff9", 2.7], [hero, "#ffc66d", 0.95]])) {
    brush.arc(marked ? colour : "#0000", marked?.x ?? 0, marked?.y ?? 0, radius, 0.09);
  }
  const near = things.filter(({ x, y }) => Math.hypot(x - eye.x, y - eye.y) < 0.7 * METRES_ACROSS);
  for (const [kind, sprite] of Object.entries(SPRITES)) {
    for (const thing of near.filter((one) => one.kind === kind)) {
      brush.at({ x: thing.x, y: thing.y }, () => sprite(brush, thing, seconds));
    }
  }
  for (const { x, y, state, actor } of near.filter(({ kind }) => kind === "hero")) {
    brush.at({ x, y }, () => {
      brush.box("#0008", 0, 1.1, 1.3, 0.18);
      brush.box("#8fe070", 0.006 * (state.health - 100), 1.1, 0.012 * state.health, 0.1);
      brush.label(actor === hero?.actor ? "#ffc66d" : "#fff", state.name, 1.35);
    });
  }
  brush.glow(["#0a102000", isInCave ? "#05030c" : "#0a1020d8"], eye.x, eye.y,
    0.75 * METRES_ACROSS, isInCave ? 3 : 14);
}
