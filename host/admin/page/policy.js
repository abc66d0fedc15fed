// The policy in effect, and its editor. Only the server knows what is valid, so it is asked.
import { reasonOf, request } from "./api.js";
import { byId, make, typed } from "./dom.js";

const tokenKinds = ["", "table", "comment", "string", "number"];
const tokens = /(^\s*\[[^#=,]*\])|(#.*)|("(?:[^"\\]|\\.)*"?)|(\b(?:\d[\d_.e+-]*|true|false)\b)/;

/** @param {string} line */
function coloured(line) {
  // split() gives the text between two matches, then each group.
  const parts = line.split(tokens);
  return parts.flatMap((part, i) => (part ? [make("span", tokenKinds[i % 5], part)] : []));
}

export class PolicyEditor {
  #field = typed("policy-text", HTMLTextAreaElement);
  #applyButton = typed("policy-apply", HTMLButtonElement);
  #revertButton = typed("policy-revert", HTMLButtonElement);
  /** The policy in effect, as last read. */
  #current = "";
  /** Counts edits and applies, so that a late answer about older text is dropped. */
  #edition = 0;
  #timer = 0;

  constructor() {
    this.#field.addEventListener("scroll", () => this.#align());
    this.#field.addEventListener("input", () => {
      this.#edition++;
      this.#say("hint", "Checking…");
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#send("policy?dry_run=1"), 250);
    });
    this.#applyButton.addEventListener("click", () => this.#send("policy"));
    this.#revertButton.addEventListener("click", () => this.#load(this.#current, "In effect."));
  }

  /** The game or its config file may change the policy too. An edit is never thrown away. */
  async refresh() {
    const edition = this.#edition;
    const text = (await request("policy")).text();
    if (edition !== this.#edition || text === this.#current) {
      return;
    }
    if (this.#field.value === this.#current) {
      this.#load(text, "In effect.");
    } else {
      this.#current = text;
      byId("policy-verdict").className = "warn";
      byId("policy-verdict").textContent = "The server's policy changed while you were editing.";
    }
  }

  /**
   * @param {string} text
   * @param {string} message
   */
  #load(text, message) {
    clearTimeout(this.#timer);
    this.#edition++;
    this.#current = text;
    this.#field.value = text;
    this.#say("hint", message);
  }

  /** @param {string} route */
  async #send(route) {
    const edition = ++this.#edition;
    this.#applyButton.disabled = true;
    try {
      const response = await request(route, { method: "PUT", body: this.#field.value });
      const text = response.text();
      if (edition !== this.#edition) {
        return;
      }
      if (route === "policy") {
        this.#load(text, "Applied. The config file is unchanged.");
      } else if (this.#field.value === this.#current) {
        this.#say("hint", "In effect.");
      } else {
        this.#say("good", "Valid, and not yet applied.");
      }
    } catch (error) {
      if (edition === this.#edition) {
        this.#say("bad", reasonOf(error));
      }
    }
  }

  /**
   * @param {"hint" | "good" | "bad"} tone
   * @param {string} message
   */
  #say(tone, message) {
    byId("policy-verdict").className = tone;
    byId("policy-verdict").textContent = message.replace(/^policy:(\d+):/, "Line $1:");
    this.#applyButton.disabled = tone !== "good";
    this.#revertButton.disabled = this.#field.value === this.#current;
    const fault = Number(/^policy:(\d+):/.exec(message)?.[1]);
    const lines = document.createDocumentFragment();
    this.#field.value.split("\n").forEach((line, i) => {
      lines.append(make("div", i + 1 === fault ? "fault" : "", ...coloured(line)));
    });
    byId("policy-colours").replaceChildren(lines);
    this.#align();
  }

  #align() {
    byId("policy-colours").scrollTo(this.#field.scrollLeft, this.#field.scrollTop);
  }
}
