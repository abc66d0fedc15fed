/** Shapes on a canvas whose unit is the metre. */
export class Brush {
  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.context = context;
  }

  /** @param {string | CanvasGradient} colour @param {number[]} shape x, y and the radii. */
  oval(colour, ...[x, y, wide, high = wide]) {
    this.context.beginPath();
    this.context.ellipse(x, y, wide, high, 0, 0, 2 * Math.PI);
    this.#fill(colour);
  }

  /** @param {string} colour @param {number[]} shape The middle, the size, and the rounding. */
  box(colour, ...[x, y, wide, high, radius = 0.06]) {
    this.context.beginPath();
    this.context.roundRect(x - wide / 2, y - high / 2, wide, high, radius);
    this.#fill(colour);
  }

  /** @param {string} colour @param {number[]} corners x and y of each. */
  polygon(colour, ...corners) {
    this.context.beginPath();
    for (let index = 0; index < corners.length; index += 2) {
      this.context.lineTo(corners[index], corners[index + 1]);
    }
    this.#fill(colour);
  }

  /** @param {string} colour @param {number[]} shape x, y, radius, width, and the two angles. */
  arc(colour, ...[x, y, radius, width, from = 0, to = 2 * Math.PI]) {
    this.context.beginPath();
    this.context.arc(x, y, radius, from, to);
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width, lineCap: "round" });
    this.context.stroke();
  }

  /** From `inner` in the middle to `outer`. @param {string[]} colours @param {number[]} shape */
  glow([inner, outer], ...[x, y, radius, core = 0]) {
    const gradient = this.context.createRadialGradient(x, y, core, x, y, radius);
    gradient.addColorStop(0, inner);
    gradient.addColorStop(1, outer);
    this.oval(gradient, x, y, radius);
  }

  /** @param {{x: number, y: number, turn?: number}} place @param {() => void} draw */
  at({ x, y, turn = 0 }, draw) {
    this.context.save();
    this.context.translate(x, y);
    this.context.rotate(turn);
    draw();
    this.context.restore();
  }

  /** @param {string} colour @param {string} text @param {number} y */
  label(colour, text, y) {
    this.context.translate(0, y);
    this.context.scale(1 / 32, -1 / 32);
    Object.assign(this.context, { font: "600 13px Inter, system-ui, sans-serif",
      textAlign: "center", lineWidth: 3, strokeStyle: "#0009", fillStyle: colour });
    this.context.strokeText(text, 0, 0);
    this.context.fillText(text, 0, 0);
  }

  /** @param {string | CanvasGradient} colour */
  #fill(colour) {
    this.context.fillStyle = colour;
    this.context.fill();
  }
}

/** From 0 to 1, and always the same for one place. @param {number} x @param {number} y */
export function noise(x, y) {
  const wave = Math.sin(x * 127.1 + y * 311.7) * 43758.5453;
  return wave - Math.floor(wave);
}
