const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} value */
export const whole = (value) => grouped.format(value);

/** @param {number} value */
export const short = (value) => threeDigits.format(value);

/** @param {number} value */
export const milliseconds = (value) => `${value.toFixed(value < 10 ? 2 : 1)} ms`;

/** @param {number} bytes In a second. */
export function byteRate(bytes) {
  const power = [999.5, 999.5e3, 999.5e6].filter((limit) => bytes >= limit).length;
  const value = power === 0 ? Math.round(bytes) : bytes / 1000 ** power;
  return `${short(value)} ${["B", "kB", "MB", "GB"][power]}/s`;
}

/**
 * The least 1, 2 or 5 times a power of ten that is at least `value`.
 * @param {number} value
 */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}
