export class ThrongError extends Error {
  /**
   * @param {string} reason A word to act on, such as "unreachable" or "ticket_expired".
   * @param {string} text
   */
  constructor(reason, text) {
    super(text ? `${reason}: ${text}` : reason);
    this.name = "ThrongError";
    this.reason = reason;
  }
}

/**
 * @param {boolean} holds
 * @param {string} wanted
 * @param {unknown} given
 */
export function expect(holds, wanted, given) {
  if (!holds) {
    throw new ThrongError("refused", `${String(given)} is not ${wanted}`);
  }
}
