/** Which part of the world the map shows. The world's y points up, and the screen's down. */
export class Camera {
  x = 0;
  y = 0;
  /** CSS pixels for one unit of the world. */
  scale = 1;
  width = 1;
  height = 1;

  /** @param {number} x */
  column(x) {
    return this.width / 2 + (x - this.x) * this.scale;
  }

  /** @param {number} y */
  row(y) {
    return this.height / 2 - (y - this.y) * this.scale;
  }

  /**
   * @param {number} right In pixels, like `down`.
   * @param {number} down
   */
  drag(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
  }

  /**
   * Keeps what is under one pixel there.
   * @param {number} factor
   * @param {number} column
   * @param {number} row
   */
  zoom(factor, column = this.width / 2, row = this.height / 2) {
    this.drag(this.width / 2 - column, this.height / 2 - row);
    this.scale = Math.min(1e4, Math.max(1e-7, this.scale * factor));
    this.drag(column - this.width / 2, row - this.height / 2);
  }

  /**
   * False if there is nothing to show.
   * @param {Float32Array} xs
   * @param {Float32Array} ys
   */
  fit(xs, ys) {
    const [left, right] = extent(xs);
    const [bottom, top] = extent(ys);
    if (left > right) {
      return false;
    }
    this.x = (left + right) / 2;
    this.y = (bottom + top) / 2;
    const across = this.width / Math.max(right - left, 10);
    this.scale = 0.92 * Math.min(across, this.height / Math.max(top - bottom, 10));
    return true;
  }
}

/** @param {Float32Array} values */
function extent(values) {
  let least = Infinity;
  let most = -Infinity;
  for (const value of values) {
    if (Number.isFinite(value)) {
      least = Math.min(least, value);
      most = Math.max(most, value);
    }
  }
  return [least, most];
}
