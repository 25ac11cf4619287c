import { capitalize, formatDuration, formatRelativeTime } from "../core/format.js";
import { formatNumber } from "../core/numbers.js";
import { pollWhileVisible } from "../core/timers.js";
import { h, setChildren } from "./dom.js";

/** @param {Child} title @param {Child} description @param {Child[]} actions */
export function renderHeading(title, description, ...actions) {
  return h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, description)),
    h("div", { class: "row" }, actions),
  );
}

/** @param {Child} title @param {Child[]} children */
export const renderCard = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), children);

/** @param {Child[]} children */
export const renderNote = (...children) => h("p", { class: "muted" }, children);

/** @param {Child} text @param {"success" | "gold" | "error" | "plain"} [variant] */
export const renderBadge = (text, variant = "plain") => h("span", { class: `badge ${variant}` }, text);

/**
 * Renders an empty state, which explains why there is no content and what to do next.
 * @param {Child} title
 * @param {Child} advice
 * @param {Child[]} actions
 */
export function renderEmptyState(title, advice, ...actions) {
  return h(
    "div",
    { class: "empty-state" },
    h("div", { class: "wreath" }),
    h("h2", {}, title),
    renderNote(advice),
    h("div", { class: "row" }, actions),
  );
}

/** @param {unknown} error */
export const formatError = (error) => capitalize(error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const renderError = (error) => h("p", { class: "error-message", role: "alert" }, formatError(error));

/** Renders pairs of label and value. @param {[Child, Child][]} pairs */
export const renderStatList = (pairs) =>
  h(
    "dl",
    { class: "stat-list" },
    pairs.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))),
  );

/**
 * Renders a table. On a narrow screen, each row becomes a list of labelled values.
 * @param {string[]} headers
 * @param {Child[][]} rows
 */
export function renderTable(headers, rows) {
  return h(
    "table",
    { class: "data-table" },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headers.map((label) => (label ? h("th", { scope: "col" }, label) : h("td"))),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((cells) =>
        h(
          "tr",
          {},
          cells.map((cell, i) => h("td", { "data-label": headers[i] }, h("div", {}, cell))),
        ),
      ),
    ),
  );
}

/** @param {string} time */
export const renderRelativeTime = (time) =>
  h("time", { datetime: time, title: new Date(time).toLocaleString() }, formatRelativeTime(time));

/** @param {unknown} value */
export const renderJson = (value) => h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));

/** Formats a submission's score, or its column values if it has no score. @param {Api.Submission} submission */
export const formatSubmissionScore = ({ score, values = {} }) =>
  score === undefined
    ? Object.entries(values)
        .map(([name, value]) => `${name} ${formatNumber(value)}`)
        .join(", ")
    : formatNumber(score);

/**
 * Creates a countdown to the end of the period that is passed to `update`.
 * @param {AbortSignal} signal
 * @param {string} [boardCloseTime] The spec's `closes` timestamp.
 */
export function createCountdown(signal, boardCloseTime = "") {
  const element = h("span", { class: "countdown" });
  /** @type {Api.Period | undefined} */
  let period;
  const updateCountdown = () => {
    const end = Date.parse(period?.end ?? boardCloseTime);
    if (period?.closed) setChildren(element, "Closed");
    else if (end <= Date.now()) setChildren(element, "Ended");
    else
      setChildren(
        element,
        end > 0 && [
          end >= Date.parse(boardCloseTime) ? "Ends in " : "Resets in ",
          h("b", {}, formatDuration(end - Date.now(), 3)),
        ],
      );
  };
  pollWhileVisible(1000, signal, updateCountdown);
  return {
    element,
    update: (/** @type {Api.Period} */ newPeriod) => {
      period = newPeriod;
      updateCountdown();
    },
  };
}
