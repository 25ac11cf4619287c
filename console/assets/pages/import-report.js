import { capitalize, summarizeSpec } from "../core/format.js";
import { formatNumber } from "../core/numbers.js";
import { formatSubmissionScore, renderBadge, renderNote, renderStatList, renderTable } from "../ui/components.js";
import { h, isolateText } from "../ui/dom.js";

const maxBadRowsShown = 20;

/**
 * Renders the report of a dry run.
 * @param {string} board
 * @param {Api.ImportReport} report
 */
export function renderImportPreview(board, report) {
  const { file, sample = [] } = report;
  return [
    renderNote(
      report.created ? "Creates the board " : "Imports into the board ",
      h("b", {}, board),
      `: ${summarizeSpec(report.spec).toLowerCase()}.`,
    ),
    h(
      "div",
      { class: "row" },
      file.fields.map(({ name, column, constant, spelling }) =>
        renderBadge([isolateText(column ?? constant ?? ""), ` → ${name}`, spelling && ` (${spelling})`]),
      ),
    ),
    sample.length > 0 &&
      renderTable(
        ["Line", "Member", "Score", "Time", "Scopes"],
        sample.map((row) => [
          row.line,
          isolateText(row.member),
          formatSubmissionScore(row),
          row.time ?? "–",
          isolateText(row.scopes?.join(", ") ?? "–"),
        ]),
      ),
    renderImportSummary(report),
  ];
}

/** Renders an import's row counts, warnings and invalid rows. @param {Api.ImportReport} report */
export function renderImportSummary({ rows, applied, unchanged, duplicate, earlier, bad, bad_rows = [], notes = [] }) {
  const counts = /** @type {const} */ ([
    ["Rows", rows],
    ["Change an entry", applied],
    ["Change nothing", unchanged],
    ["Imported before", duplicate + earlier],
    ["Bad", bad],
  ]);
  return [
    renderStatList(counts.filter(([, count], i) => i < 2 || count > 0).map(([label, count]) => [label, formatNumber(count)])),
    notes.map((text) => h("p", { class: "notice" }, capitalize(text))),
    bad > 0 &&
      renderTable(
        ["Bad line", "Column", "Error"],
        bad_rows.slice(0, maxBadRowsShown).map(({ line, column = "–", detail }) => [line, isolateText(column), detail]),
      ),
    bad > maxBadRowsShown && renderNote(`And ${formatNumber(bad - maxBadRowsShown)} more.`),
  ];
}
