// JSON that keeps every digit of an integer, and refuses what JSON.stringify would change or drop.

import { isInteger, isLosslessNumber, parse } from "lossless-json";

const HALF_A_PAIR = /\p{Surrogate}/u;
const KEY_TYPES = ["string", "number", "bigint"];

/** A string is taken to be JSON already. */
export function encode(input: object | string): string {
  if (typeof input !== "string") return write(input, "The value");
  if (HALF_A_PAIR.test(input)) {
    throw new TypeError("The JSON has half of a surrogate pair. Cut text between code points.");
  }
  return input;
}

function write(value: unknown, name: string): string {
  if (typeof value === "bigint") return String(value);
  if (value === null || typeof value === "string" || typeof value === "boolean") {
    return JSON.stringify(value);
  }
  if (typeof value === "number") {
    return Number.isFinite(value) ? String(value) : refuse(name, String(value));
  }
  if (typeof value === "object") return writeObject(value, name);
  return refuse(name, value === undefined ? "undefined" : `a ${typeof value}`);
}

function writeObject(value: object, name: string): string {
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind === "Uint8Array") refuse(name, "binary data", " Send a file's data as base64 text.");
  if (kind === "Date" && Number.isNaN(Number(value))) refuse(name, "an invalid Date");
  if ("toJSON" in value && typeof value.toJSON === "function") return write(value.toJSON(), name);
  if (["Number", "String", "Boolean", "BigInt"].includes(kind)) return write(value.valueOf(), name);
  if (kind === "Map") return writeMembers([...(value as Map<unknown, unknown>)], name);
  if (kind === "Set" || kind.endsWith("Array")) {
    const items = Array.from(value as Iterable<unknown>, (item, i) => write(item, `${name}[${i}]`));
    return `[${items.join(",")}]`;
  }
  const members = Object.entries(value);
  const prototype = Object.getPrototypeOf(value);
  if (!prototype || !Object.getPrototypeOf(prototype)) return writeMembers(members, name);
  if (isLosslessNumber(value)) return value.toString();
  // An instance of a class. Its methods are no part of its data, even those that are fields.
  const fields = members.filter(([, member]) => typeof member !== "function");
  if (kind === "Error" || !fields.length) {
    const fix = " Pass a plain object, or give its class a toJSON method.";
    refuse(name, `an instance of ${value.constructor.name || kind}`, fix);
  }
  return writeMembers(fields, name);
}

/** A member that is undefined is one that is not set. */
function writeMembers(members: [unknown, unknown][], name: string): string {
  const written = members
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => {
      if (!KEY_TYPES.includes(typeof key)) refuse(`A key of ${name}`, `of type ${typeof key}`);
      return `${JSON.stringify(String(key))}:${write(member, String(key))}`;
    });
  return `{${written.join(",")}}`;
}

function refuse(name: string, what: string, fix = ""): never {
  throw new TypeError(`${name} is ${what}, which JSON cannot hold.${fix}`);
}

export function decode(text: string): unknown {
  return parse(text, null, (digits) => {
    const number = Number(digits);
    return isInteger(digits) && !Number.isSafeInteger(number) ? BigInt(digits) : number;
  });
}
