import { createInvalidError, createUnexpectedResponseError, LaurelError } from "./errors.js";
import { toDecimal, toTimestamp } from "./scalars.js";

/**
 * The paths at which a value has decimals, such as "entries.*.score". Matching by path leaves a `score` in user data
 * unchanged.
 */
export type DecimalPaths = readonly string[];

type JsonObject = Record<string, unknown>;

/** Returns a copy of `root` in which `transform` has replaced every value at `paths`. */
function mapAtPaths(root: unknown, paths: DecimalPaths, transform: (leaf: unknown, keyPath: string[]) => unknown): unknown {
  function visitNode(value: unknown, segments: string[], keyPath: string[]): unknown {
    const segment = segments[keyPath.length];
    if (value === undefined || value === null) return value;
    if (segment === undefined) return transform(value, keyPath);
    if (typeof value !== "object") return value;
    const visitChild = (child: unknown, key: string | number) => visitNode(child, segments, [...keyPath, String(key)]);
    if (segment !== "*")
      return segment in value ? { ...value, [segment]: visitChild((value as JsonObject)[segment], segment) } : value;
    if (Array.isArray(value)) return value.map(visitChild);
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, visitChild(child, key)]));
  }
  return paths.reduce((value, pattern) => visitNode(value, pattern.split("."), []), root);
}

/** Returns a copy of `value` whose decimals are strings. */
export function stringifyDecimals(value: unknown, paths: DecimalPaths): unknown {
  return mapAtPaths(value, paths, (leaf, keyPath) => toDecimal(leaf, keyPath.join(".")));
}

export function encodeJson(value: unknown, paths: DecimalPaths): string {
  try {
    return JSON.stringify(stringifyDecimals(value, paths), function (this: JsonObject, key, converted) {
      const original = this[key];
      return original instanceof Date ? toTimestamp(original, key) : converted;
    });
  } catch (error) {
    throw error instanceof LaurelError ? error : createInvalidError("body", `cannot be encoded as JSON (${error})`);
  }
}

/** Parses a response body. The decimals at `paths` come from a second parse that keeps each number's source text. */
export function decodeJson(text: string, paths: DecimalPaths): unknown {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw createUnexpectedResponseError("it is not JSON");
  }
  if (paths.length === 0) return parsed;
  const withSourceText = JSON.parse(text, (_, value, { source }) => (typeof value === "number" ? source : value));
  return mapAtPaths(parsed, paths, (_, keyPath) => keyPath.reduce((value, key) => (value as JsonObject)[key], withSourceText));
}
