// Exact number handling. Scores have 64 bits and a double has only 53, so no function here converts a score in a way
// that could round it.

/** Parses JSON so that `JSON.stringify` reproduces every number exactly. @param {string} text */
export function parseExactJson(text) {
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && String(value) !== context.source ? JSON.rawJSON(context.source) : value,
  );
}

/** @param {Api.ExactNumber} number */
export const toDecimalString = (number) => (typeof number === "number" ? String(number) : number.rawJSON);

/**
 * Converts a number to an integer count of billionths, the highest precision that a board supports.
 * @param {Api.ExactNumber} number
 */
export function toBillionths(number) {
  const [integerPart, fraction = ""] = toDecimalString(number).split(".");
  return BigInt(integerPart + fraction.padEnd(9, "0"));
}

/**
 * Formats a number with all its digits, and with thousands separators.
 * @param {Api.ExactNumber} number
 * @param {number} [minDecimals]
 */
export function formatNumber(number, minDecimals = 0) {
  const [integerPart, fraction = ""] = toDecimalString(number).split(".");
  return integerPart.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction || minDecimals ? "." + fraction.padEnd(minDecimals, "0") : "");
}

/** @param {Api.ExactNumber} number */
export const countDecimals = (number) => toDecimalString(number).split(".")[1]?.length ?? 0;

/**
 * Returns the decimal places of the column `name`, or of the board's score if `name` is omitted.
 * @param {Api.Spec} spec
 * @param {string} [name]
 */
export function getColumnDecimals({ columns = [], decimals = 0, formula, scorer }, name) {
  const column = name ? columns.find((candidate) => candidate.name === name) : formula || scorer ? undefined : columns[0];
  return column?.decimals ?? decimals;
}
