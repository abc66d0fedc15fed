// The card that says how one actor stands with one player.
import { Refusal, request } from "./api.js";
import { byId, make, terms } from "./dom.js";
import { short, whole } from "./units.js";

/** @import { Status } from "./api.js" */

/**
 * @typedef {object} Explanation
 * @property {string} relevance
 * @property {string} node
 * @property {number | null} distance
 * @property {boolean} in_view
 * @property {boolean} paused
 * @property {boolean} filtered
 * @property {number} rate_hz
 * @property {number} priority
 * @property {number} rank
 * @property {number} sent
 * @property {number} acknowledged
 *
 * @typedef {object} Actor
 * @property {number} tick
 * @property {string} class
 * @property {number[] | null} position
 * @property {string | null} owner
 * @property {number} team
 * @property {Explanation | null} explanation
 */

/** @param {Explanation} explanation */
function reasonFor({ relevance, node }) {
  /** @type {Record<string, string | undefined>} */
  const reasons = {
    by_node: `The node “${node}” lets it in.`,
    by_default: "Its class names no node, and it is in range or has no position.",
    owned: "The player owns it.",
    shown: "The game shows it to this player.",
    carries: "A relevant actor is attached to it.",
    in_margin: "It is in the leave margin: it may stay, but not enter.",
    hidden: "The game hides it from this player.",
    out_of_range: "It is past the cull distance and the margin.",
    no_node: "None of its nodes has it for this player.",
    not_required: `The required node “${node}” keeps it out.`,
    other_space: "It is in another space than the player.",
    not_nearest: "Enough others of its class are nearer.",
    torn_off: "It is torn off.",
  };
  return reasons[relevance] ?? relevance;
}

/**
 * @param {Explanation} explanation
 * @param {number} now
 * @param {number} cull The cull distance of the actor's class, or 0.
 */
function describe(explanation, now, cull) {
  const { in_view: inView, paused, filtered, distance } = explanation;
  const age = (/** @type {number} */ tick) =>
    tick === 0 ? "never" : (["this tick", "last tick"][now - tick] ?? `${now - tick} ticks ago`);
  /** @type {[string, string][]} */
  const facts = distance === null ? [] : [["Distance", short(distance)]];
  if (cull > 0) {
    facts.push(["Cull distance", short(cull)]);
  }
  if (cull > 0 && distance !== null && distance > cull) {
    facts.push(["Too far by", short(distance - cull)]);
  }
  if (inView) {
    facts.push(
      ["Rate cap", `${short(explanation.rate_hz)} Hz`],
      ["Priority", `${short(explanation.priority)}, rank ${whole(explanation.rank)}`],
      ["State sent", age(explanation.sent)],
      ["Acknowledged", age(explanation.acknowledged)],
    );
  }
  const [tone, verdict] = !inView
    ? ["bad", "Not sent"]
    : paused
      ? ["warn", filtered ? "Paused by its filter" : "Paused"]
      : ["good", "In view"];
  return [
    make("p", `verdict ${tone}`, verdict),
    make("p", "hint", reasonFor(explanation)),
    make("dl", "", ...terms(facts)),
  ];
}

export class ExplainCard {
  #actor = "";
  #player = "";
  #owner = "";
  #nameOf;
  #status;

  /**
   * @param {(player: string) => string} nameOf
   * @param {(player: string) => void} pick
   * @param {() => Status | null} status
   */
  constructor(nameOf, pick, status) {
    this.#status = status;
    this.#nameOf = nameOf;
    byId("explain-owner").addEventListener("click", () => pick(this.#owner));
  }

  /**
   * Either may be "" for none.
   * @param {string} actor
   * @param {string} player
   */
  choose(actor, player) {
    this.#actor = actor;
    this.#player = player;
    byId("explain").hidden ||= !actor;
  }

  async refresh() {
    const [actor, player] = [this.#actor, this.#player];
    if (!actor) {
      return;
    }
    /** @type {Actor | null} */
    let found = null;
    try {
      found = (await request(`explain?actor=${actor}&player=${player}`)).json();
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 404)) {
        throw error;
      }
    }
    if (actor === this.#actor && player === this.#player) {
      this.#show(found);
    }
  }

  /** @param {Actor | null} actor */
  #show(actor) {
    this.#owner = actor?.owner ?? "";
    byId("explain").hidden = false;
    byId("explain-owner").hidden = !this.#owner || this.#owner === this.#player;
    byId("explain-title").replaceChildren(
      `${actor?.class ?? "Actor"} `,
      make("span", "hint", this.#actor),
    );
    if (!actor) {
      byId("explain-body").replaceChildren(make("p", "verdict hint", "Gone"));
      return;
    }
    const ownClass = this.#status()?.classes.find(({ name }) => name === actor.class);
    const standing = actor.explanation
      ? describe(actor.explanation, actor.tick, ownClass?.cull_distance ?? 0)
      : [make("p", "hint", "Pick a player to see whether they are sent it, and why.")];
    const facts = terms([
      ["Position", actor.position?.map((value) => value.toFixed(1)).join(", ") ?? "none"],
      ["Owner", this.#owner ? this.#nameOf(this.#owner) : "the server"],
      ["Team", actor.team ? String(actor.team) : "none"],
    ]);
    byId("explain-body").replaceChildren(...standing, make("dl", "", ...facts));
  }
}
