// Each kind of actor from above, round the origin. What turns faces along x.
import { noise } from "./brush.js";

/** @typedef {import("./player.js").Thing} Thing */
/** @typedef {(brush: import("./brush.js").Brush, thing: Thing, seconds: number) => void} Sprite */

const SHADOW = "#0b1a1055";

/** @type {Sprite} */
function tree(brush, { x, y, state }, seconds) {
  const chance = noise(Math.round(x), Math.round(y));
  const size = (1.1 + 0.4 * state.wood) * (0.85 + 0.3 * chance);
  const hue = chance > 0.85 ? 35 : 105 + 55 * chance;
  const sway = 0.05 * Math.sin(1.3 * seconds + x / 5);
  brush.oval(SHADOW, 0.7, -0.7, 1.05 * size, 0.95 * size);
  for (let tier = 0; tier < 4; ++tier) {
    const radius = size * (1 - 0.22 * tier);
    const corners = Array.from({ length: 18 }, (_, index) => {
      const angle = (index / 9) * Math.PI + 6 * chance + tier / 3;
      const reach = radius * (index % 2 ? 0.8 : 1);
      return [reach * Math.cos(angle) + tier * (sway - 0.1), reach * Math.sin(angle) + 0.1 * tier];
    });
    const light = (hue < 90 ? 32 : 18) + 7 * tier;
    brush.polygon(`hsl(${hue} ${hue < 90 ? 68 : 42}% ${light}%)`, ...corners.flat());
  }
}

/** @type {Sprite} */
function stump(brush) {
  brush.oval(SHADOW, 0.12, -0.12, 0.62);
  brush.oval("#5b3b21", 0, 0, 0.56);
  brush.oval("#d9b27a", 0, 0, 0.45);
  [0.3, 0.14].forEach((radius) => brush.arc("#a97d49", 0, 0, radius, 0.04));
}

/** @type {Sprite} */
function chest(brush) {
  brush.box(SHADOW, 0.2, -0.2, 2.1, 1.4, 0.2);
  brush.box("#5d371a", 0, 0, 2, 1.3, 0.16);
  [-0.38, 0, 0.38].forEach((y) => brush.box("#93602e", 0, y, 1.84, 0.33));
  [-0.6, 0.6].forEach((x) => brush.box("#e2b44c", x, 0, 0.17, 1.34));
  brush.box("#ffe08a", 0, -0.58, 0.3, 0.28);
}

/** @type {Sprite} */
function gate(brush, _, seconds) {
  brush.glow(["#9d7bff88", "#9d7bff00"], 0, 0, 4);
  brush.glow(["#0d0820", "#5535b8"], 0, 0, 1.7);
  for (let ring = 1; ring < 5; ++ring) {
    const from = seconds * (3 - ring / 2) + 2 * ring;
    brush.arc("#c9b6ff", 0, 0, 0.33 * ring, 0.07, from, from + 2);
  }
  for (let stone = 0; stone < 10; ++stone) {
    brush.at({ x: 0, y: 0, turn: (stone / 5) * Math.PI }, () => {
      brush.box("#4c5059", 2, 0, 0.75, 1, 0.22);
      brush.box("#8b909b", 2, 0, 0.55, 0.8, 0.18);
    });
  }
}

/** @type {Sprite} */
function cart(brush, { turn }) {
  brush.at({ x: 0.25, y: -0.25, turn }, () => brush.box(SHADOW, 0.9, 0, 5, 1.6, 0.7));
  brush.context.rotate(turn);
  for (const side of [-1, 1]) {
    [-0.8, 0.8].forEach((x) => brush.box("#2e2219", x, 0.9 * side, 0.9, 0.24, 0.1));
    brush.box("#5d371a", 2, 0.42 * side, 1.7, 0.08);
  }
  brush.box("#5d371a", 0, 0, 2.7, 1.6, 0.14);
  [-0.48, -0.16, 0.16, 0.48].forEach((y) => brush.box("#b17b41", 0, y, 2.45, 0.28));
  brush.oval("#e9e1d2", 2.5, 0, 0.9, 0.36);
  brush.oval("#e9e1d2", 3.5, 0, 0.42, 0.19);
  brush.box("#4a3a2c", 3.1, 0, 0.8, 0.1);
  brush.box("#a83232", 2.45, 0, 0.4, 0.72);
}

/** @type {Sprite} */
function hero(brush, { turn, state }) {
  const hue = 360 * noise([...state.name].reduce((sum, one) => sum + one.charCodeAt(0), 0), 1);
  brush.context.globalAlpha = state.away ? 0.4 : 1;
  brush.oval(SHADOW, 0.16, -0.16, 0.62);
  brush.context.rotate(turn);
  for (let log = 0; log < Math.ceil(state.wood / 2); ++log) {
    brush.box("#c08c4e", -0.5 - 0.17 * log, 0, 0.15, 1);
  }
  brush.arc("#e8c48a", 0.15, 0, 0.68, 0.09, -0.9, 0.9);
  brush.box("#fff8", 0.57, 0, 0.025, 1.05, 0);
  brush.oval("#1a1a22", -0.06, 0, 0.44, 0.62);
  brush.oval(`hsl(${hue} 68% 56%)`, -0.06, 0, 0.38, 0.56);
  brush.oval("#f2c9a0", 0.08, 0, 0.27);
  brush.oval(`hsl(${hue} 55% 32%)`, -0.03, 0, 0.27, 0.29);
}

/** @type {Sprite} */
function arrow(brush, { turn }) {
  brush.context.rotate(turn);
  brush.polygon("#fff4", -0.5, 0.09, -0.5, -0.09, -3.5, 0);
  brush.box("#f3dcae", 0, 0, 1.2, 0.08, 0);
  brush.polygon("#fff", 0.9, 0, 0.55, 0.14, 0.55, -0.14);
  brush.polygon("#e8574a", -0.3, 0, -0.7, 0.17, -0.7, -0.17);
}

/** From the ground up. @type {Record<string, Sprite>} */
export const SPRITES = { stump, gate, chest, cart, hero, arrow, tree };
