const classColours = [
  "#6cb6ff", "#ffb45e", "#5fae94", "#f585c5", "#b69cff", "#e6e06a", "#5fd9e6", "#ff8a80",
];

/** From the lowest update rate to the tick rate. It also rises in brightness. */
export const rateColours = [
  "#6a62ff", "#9560f5", "#c45fdd", "#ec62b0", "#ff7684", "#ff9760", "#ffbd50", "#ffe566",
];

export const colours = {
  back: "#090d15",
  grid: "#131a29",
  line: "#222d42",
  faint: "#8a98b3",
  text: "#e3e9f4",
  accent: "#6cb6ff",
  warn: "#ffc857",
  unsent: "#2c374d",
  still: "#5f7ea3",
  paused: "#54d6a0",
};

/** @param {number} index */
export const classColour = (index) => classColours[index % classColours.length];

/**
 * @param {number} hz
 * @param {number} tickRate
 */
export function rateColour(hz, tickRate) {
  const last = rateColours.length - 1;
  return rateColours[Math.min(last, Math.round((hz / tickRate) * last))];
}

/**
 * As four bytes of an ImageData.
 * @param {string} colour
 */
export function pixelOf(colour) {
  const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0];
}
