// How JavaScript's values lie in the module's memory.
import { ThrongError, expect } from "./error.js";

/** @typedef {import("./native.js").Native} Native */
/**
 * `write` is given memory that is all zeros.
 * @typedef {{size: number, alignment: number, read(native: Native, at: number): any,
 *   write(native: Native, at: number, value: any): void}} Layout
 */
/** @typedef {{name: string, layout: Layout, offset: number}} Member */
/** @typedef {Layout & {members: Member[]}} StructLayout */

const SLOTS = 2 ** 24;

/**
 * @param {string} kind As DataView names it.
 * @param {number} size
 * @returns {Layout}
 */
function number(kind, size) {
  const [get, set] = ["get", "set"].map((verb) => Reflect.get(DataView.prototype, verb + kind));
  const convert = kind.startsWith("Big") ? BigInt : Number;
  return {
    size,
    alignment: size,
    read: (native, at) => get.call(native.view, at, true),
    write(native, at, value) {
      expect(typeof value !== "string" && typeof value !== "object", "a number", value);
      set.call(native.view, at, convert(value), true);
      const fits = kind.startsWith("Float") || get.call(native.view, at, true) === convert(value);
      expect(fits, `a whole number that fits ${kind}`, value);
    },
  };
}

/**
 * @param {Layout} layout
 * @param {(raw: any, native: Native) => any} fromRaw
 * @param {(value: any, native: Native) => any} toRaw
 * @returns {Layout}
 */
function mapped(layout, fromRaw, toRaw) {
  return {
    size: layout.size,
    alignment: layout.alignment,
    read: (native, at) => fromRaw(layout.read(native, at), native),
    write: (native, at, value) => layout.write(native, at, toRaw(value, native)),
  };
}

/**
 * As a C compiler would lay it out. A member that a value lacks is written as zeros.
 * @param {Iterable<[string, Layout]>} own
 * @param {StructLayout} [base]
 * @returns {StructLayout}
 */
export function struct(own, base) {
  const members = [...(base?.members ?? [])];
  let size = base?.size ?? 0;
  for (const [name, layout] of own) {
    const offset = Math.ceil(size / layout.alignment) * layout.alignment;
    members.push({ name, layout, offset });
    size = offset + layout.size;
  }
  const alignment = Math.max(1, ...members.map(({ layout }) => layout.alignment));
  return {
    size: Math.ceil(size / alignment) * alignment,
    alignment,
    members,
    read: (native, at) => Object.fromEntries(
      members.map(({ name, layout, offset }) => [name, layout.read(native, at + offset)])),
    write(native, at, value) {
      expect(typeof value === "object" && !(Symbol.iterator in value), "an object", value);
      for (const { name, layout, offset } of members) {
        const member = value[name] ?? undefined;
        if (member !== undefined && member !== Reflect.get(Object.prototype, name)) {
          layout.write(native, at + offset, member);
        }
      }
    },
  };
}

/** @param {Record<string, Layout>} members */
export const structOf = (members) => struct(Object.entries(members));

export const uint32 = number("Uint32", 4);
export const uint64 = number("BigUint64", 8);
export const float = number("Float32", 4);
export const double = number("Float64", 8);
/** A pointer or a count: 8 bytes, of which this module uses 4. */
export const word = { ...uint32, size: 8, alignment: 8 };
export const flag = mapped(uint32, Boolean, Number);
export const cString = mapped(word, String, (text, native) => native.copy(text).at);
export const span = structOf({ at: word, size: word });
export const string = mapped(span, ({ at, size }, native) => native.text(at, size),
  (value, native) => native.copy(value));
export const bytes = mapped(span, ({ at, size }, native) => native.bytes(at, size).slice(),
  (value, native) => native.copy(value));
export const vec3 = structOf({ x: float, y: float, z: float });
export const quat = structOf({ x: float, y: float, z: float, w: float });

/** @type {Layout} */
export const subobject = {
  size: 12,
  alignment: 4,
  read: (native, at) => ({ actor: actor.read(native, at), key: uint32.read(native, at + 8) }),
  write(native, at, value) {
    actor.write(native, at, value.actor);
    uint32.write(native, at + 8, value.key);
  },
};

/** One number, so that it can be compared and be a key. @type {Layout} */
export const actor = {
  ...subobject,
  read({ view }, at) {
    const generation = view.getUint32(at + 4, true);
    return generation === 0 ? 0 : generation * SLOTS + view.getUint32(at, true);
  },
  write({ view }, at, value) {
    view.setUint32(at, value % SLOTS, true);
    view.setUint32(at + 4, Math.floor(value / SLOTS), true);
  },
};

/** @param {Layout} item */
export function array(item) {
  return mapped(span,
    ({ at, size }, native) =>
      Array.from({ length: size }, (_, index) => item.read(native, at + index * item.size)),
    (/** @type {any[]} */ values, native) => {
      expect(typeof values.length === "number", "an array", values);
      const at = native.allocate(values.length * item.size);
      values.forEach((value, index) => item.write(native, at + index * item.size, value));
      return { at, size: values.length };
    });
}

/** @param {Layout} item */
export const optional = (item) => mapped(array(item), ([value]) => value, (value) => [value]);

/** In the order of THRONG_TYPE_*, from 1. A struct has a layout of its own. */
const TYPES = Object.entries({
  bool: mapped(number("Uint8", 1), Boolean, Boolean),
  int8: number("Int8", 1),
  uint8: number("Uint8", 1),
  int16: number("Int16", 2),
  uint16: number("Uint16", 2),
  int32: number("Int32", 4),
  uint32,
  int64: number("BigInt64", 8),
  uint64,
  float,
  double,
  vec3,
  vec3_double: structOf({ x: double, y: double, z: double }),
  quat,
  quat_double: structOf({ x: double, y: double, z: double, w: double }),
  string,
  bytes,
  actor,
  subobject,
  asset: uint32,
  struct: structOf({}),
  custom: bytes,
});

/** @param {string} name */
export function typeNamed(name) {
  const index = TYPES.findIndex(([known]) => known === name);
  if (index < 0) {
    throw new ThrongError("bad_schema", `there is no type "${name}"`);
  }
  return { code: index + 1, layout: TYPES[index][1] };
}

/**
 * Copies a value into the module, until the enclosing scope ends. Returns its address.
 * @param {Native} native
 * @param {Layout} layout
 * @param {any} value
 */
export function put(native, layout, value) {
  const at = native.allocate(layout.size);
  layout.write(native, at, value);
  return at;
}
