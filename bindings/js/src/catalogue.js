import { ThrongError } from "./error.js";
import { array, optional, struct, typeNamed, uint32, word } from "./layouts.js";
import * as structs from "./structs.js";

/** @typedef {import("./layouts.js").StructLayout} StructLayout */
/** @typedef {{name: string, key: number, layout: StructLayout, base?: Entry}} Entry */

// In the order of their numbers. A range is left out, since the server's codecs rule.
const CODECS = ["exact", "", "quantized", "angle", "position", "rotation"];
const AUDIENCES = ["all", "owner", "all_but_owner", "simulated", "autonomous", "initial_only",
  "team", "members", "switched"];
const NOTIFIES = ["never", "on_change", "always"];
const TOS = ["server", "owner", "viewers"];

/** @param {string[]} words @param {string} [given] */
const numberOf = (words, given = "") => Math.max(0, words.indexOf(given || words[0]));

/** Declares a schema to the module, and knows what each key stands for. */
export class Catalogue {
  /** @type {Record<"class" | "call" | "input" | "channel", Map<string, Entry>>} */
  #named = { class: new Map(), call: new Map(), input: new Map(), channel: new Map() };
  /** @type {Entry[]} By key. Fields have theirs too. */
  entries = [];
  #native;

  /**
   * @param {import("./native.js").Native} native
   * @param {import("./types.js").Schema<any>} schema
   */
  constructor(native, schema) {
    if (schema?.version !== 1) {
      throw new ThrongError("bad_schema", "give what `throng schema` writes, in version 1");
    }
    this.#native = native;
    const made = native.allocate(word.size);
    native.check(native.exports.throng_schema_create(native.copy(schema.game).at, made));
    this.handle = word.read(native, made);
    schema.classes.forEach((entry) => this.#addClass(entry));
    schema.calls.forEach((call) => this.#addCall(call));
    for (const { name, reliable, share } of schema.channels) {
      const options = this.#options(structs.channelOptions, { unreliable: !reliable, share });
      this.#named.channel.set(name, this.#add("channel", name, struct([]), [options]));
    }
  }

  /**
   * @param {"class" | "call" | "input" | "channel"} kind
   * @param {unknown} name
   */
  find(kind, name) {
    const entry = this.#named[kind].get(/** @type {string} */ (name));
    if (!entry) {
      const known = [...this.#named[kind].keys()].join(", ") || "none";
      throw new ThrongError("refused", `the schema has no ${kind} "${name}"; it has ${known}`);
    }
    return entry;
  }

  /** @param {StructLayout} layout @param {object} value */
  #options(layout, value) {
    return structs.putSized(this.#native, layout, value);
  }

  /**
   * @param {string} kind
   * @param {string} name
   * @param {StructLayout} layout
   * @param {unknown[]} after The function's arguments after the name.
   * @param {unknown[]} before
   * @returns {Entry}
   */
  #add(kind, name, layout, after, before = []) {
    const native = this.#native;
    const made = native.allocate(uint32.size);
    native.check(native.exports[`throng_schema_add_${kind}`](
      this.handle, ...before, native.copy(name).at, ...after, made));
    const key = uint32.read(native, made);
    return (this.entries[key] = { name, key, layout });
  }

  /**
   * @param {string} kind
   * @param {{name: string, fields: any[]}} record
   * @param {number[]} options
   * @param {Entry} [base]
   * @returns {Entry}
   */
  #addRecord(kind, { name, fields }, options, base) {
    // The C API has no container that holds another directly.
    const own = fields.filter((field) => !field.item?.item).map((field) => this.#plan(field));
    const layout = struct(own.map((field) => [field.name, field.layout]), base?.layout);
    const entry = this.#add(kind, name, layout, [BigInt(layout.size), ...options]);
    own.forEach((field, index) => {
      const offset = BigInt(layout.members[layout.members.length - own.length + index].offset);
      this.#add("field", field.name, layout, [field.code, offset, field.options], [entry.key]);
    });
    entry.base = base;
    return entry;
  }

  /** @param {any} field */
  #plan(field) {
    const value = field.item ?? field;
    const inner = value.fields && this.#addRecord("struct", { ...value, name: "struct" }, []);
    const { code, layout } = typeNamed(value.type);
    const container = numberOf(["single", "optional", "array"], field.type);
    const item = inner?.layout ?? layout;
    const options = this.#options(structs.fieldOptions, {
      ...value,
      container,
      maxItems: field.max_items,
      structure: inner?.key,
      codec: numberOf(CODECS, value.codec),
      maxBytes: value.max_bytes,
      customName: value.custom_name,
      audience: numberOf(AUDIENCES, field.audience),
      audienceNumber: field.audience_number,
      notify: numberOf(NOTIFIES, field.notify),
    });
    const whole = [item, optional(item), array(item)][container];
    return { name: field.name, code, options, layout: whole };
  }

  /** @param {any} entry */
  #addClass(entry) {
    const base = entry.extends === undefined ? undefined : this.find("class", entry.extends);
    const options = this.#options(structs.classOptions, {
      ...entry,
      base: base?.key,
      takesInput: entry.takes_input,
      interpolated: Boolean(entry.interpolated),
      extrapolationSeconds: entry.interpolated?.extrapolation_seconds || -1,
      delayEvents: entry.interpolated?.delay_events,
    });
    this.#named.class.set(entry.name, this.#addRecord("class", entry, [options], base));
  }

  /** @param {any} call */
  #addCall(call) {
    const kind = call.input ? "input" : "call";
    const options = this.#options(structs.callOptions,
      { to: numberOf(TOS, call.to), unreliable: !call.reliable });
    const entry = this.#addRecord(kind, call, call.input ? [] : [options]);
    if (call.from_viewers) {
      const native = this.#native;
      native.check(native.exports.throng_schema_set_call_from_viewers(this.handle, entry.key));
    }
    this.#named[kind].set(call.name, entry);
  }
}
