import { formatNumber } from "./numbers.js";

/** @param {number} count @param {string} singular @param {string} [plural] */
export const formatCount = (count, singular, plural = singular + "s") =>
  `${formatNumber(count)} ${count === 1 ? singular : plural}`;

/** @param {string} text */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Splits comma-separated input such as "a, b", dropping empty items. @param {string} text */
export const parseCommaList = (text) =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

const durationUnits = /** @type {const} */ ([
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
]);

/**
 * Formats a duration in at most `maxUnits` units, largest first, such as "2d 4h".
 * @param {number} durationMs
 * @param {number} maxUnits
 */
export function formatDuration(durationMs, maxUnits) {
  const seconds = Math.max(0, Math.floor(durationMs / 1000));
  const parts = durationUnits.map(
    ([unit, unitSeconds], i) => Math.floor((i ? seconds % durationUnits[i - 1][1] : seconds) / unitSeconds) + unit,
  );
  const firstNonZeroIndex = parts.findIndex((part) => !part.startsWith("0"));
  return parts.slice(firstNonZeroIndex).slice(0, maxUnits).join(" ");
}

/** @param {string} time */
export function formatRelativeTime(time) {
  const elapsedMs = Date.now() - Date.parse(time);
  return elapsedMs < 60_000 ? "just now" : `${formatDuration(elapsedMs, 1)} ago`;
}

/** @type {Record<string, string>} */
const periodKindLabels = {
  all: "All time",
  hour: "Hourly",
  day: "Daily",
  week: "Weekly",
  month: "Monthly",
  quarter: "Quarterly",
  year: "Yearly",
};

/** @param {string} kind */
export const formatPeriodKind = (kind) =>
  periodKindLabels[kind] ?? kind.replace(/^last(\d+)d$/, "Last $1 days").replace(/^every(\d+)d$/, "$1-day seasons");

/** @param {Api.Period} period */
export const formatPeriod = (period) => (period.id === "all" ? periodKindLabels.all : period.id);

/** Summarizes a board's spec in one line. @param {Api.Spec} spec */
export function summarizeSpec(spec) {
  const operatorLabel = spec.op === "add" ? "Running total" : spec.op === "set" ? "Latest score" : "Best score";
  const order = spec.formula ?? spec.columns?.map((column) => column.name).join(", then ");
  const periods = (spec.periods ?? ["all"]).map(formatPeriodKind).join(", ").toLowerCase();
  return [operatorLabel, order ? `by ${order}` : spec.order === "asc" ? "lowest wins" : "highest wins", periods].join(" · ");
}
