import { createInvalidError } from "./errors.js";

/**
 * An exact number, as a string with every digit: `"120"`, `"-0.5"`. Convert it with `Number()` or `BigInt()` for
 * arithmetic.
 */
export type Decimal = `${number}`;

/** An RFC 3339 timestamp. It is a string because a `Date` would drop the microseconds. */
export type Timestamp = `${string}T${string}`;

/** The request form of a type: a Decimal may also be a number or a bigint, and a Timestamp may also be a Date. */
export type Input<T> = T extends Decimal
  ? string | number | bigint
  : T extends Timestamp
    ? string | Date
    : T extends readonly (infer Item)[]
      ? readonly Input<Item>[]
      : T extends object
        ? { [K in keyof T]: Input<T[K]> }
        : T;

/** A double preserves any decimal with at most this many significant digits. */
const SAFE_DIGITS = 15;
/** Exceeds any exponent that a board accepts, and is small enough to expand into digits. */
const MAX_EXPONENT = 400;

/** Formats a number canonically: with no exponent, no plus sign and no redundant zeros. */
export function toDecimal(value: unknown, field: string): Decimal {
  const parts = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(String(value));
  if (!parts || typeof value === "object") throw createInvalidError(field, "is not a number; use a value such as 120 or -3.5");
  if (typeof value === "number" && !isExactAsDouble(value)) {
    throw createInvalidError(
      field,
      `${value} has more digits than a JavaScript number preserves; round it, or pass a string or a bigint`,
    );
  }
  const [, sign, integerPart = "", fraction = "", exponent = "0"] = parts;
  const pointIndex = integerPart.length + Number(exponent);
  if (Math.max(Math.abs(pointIndex), fraction.length) > MAX_EXPONENT)
    throw createInvalidError(field, "has far more digits than a board supports");
  const digits = "0".repeat(Math.max(-pointIndex, 0)) + (integerPart + fraction).padEnd(pointIndex, "0");
  const integerDigits = digits.slice(0, Math.max(pointIndex, 0)).replace(/^0+/, "") || "0";
  const fractionDigits = digits.slice(Math.max(pointIndex, 0)).replace(/0+$/, "");
  const magnitude = fractionDigits ? `${integerDigits}.${fractionDigits}` : integerDigits;
  return (sign === "-" && magnitude !== "0" ? `-${magnitude}` : magnitude) as Decimal;
}

function isExactAsDouble(value: number): boolean {
  return Number.isInteger(value) ? Number.isSafeInteger(value) : Number(value.toPrecision(SAFE_DIGITS)) === value;
}

/** Rejects an Invalid Date, which JSON.stringify would encode as null and the server would treat as an absent time. */
export function toTimestamp(time: Date, field: string): string {
  if (Number.isNaN(time.getTime())) throw createInvalidError(field, "is an Invalid Date; pass a valid Date");
  return time.toISOString();
}
