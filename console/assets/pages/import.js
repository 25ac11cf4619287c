import { buildBoardPath, requestJson } from "../core/api.js";
import { formatCount, parseCommaList } from "../core/format.js";
import { buildBoardLink } from "../core/router.js";
import { renderCard, renderError, renderHeading, renderNote } from "../ui/components.js";
import { h, isolateText, setChildren } from "../ui/dom.js";
import {
  createForm,
  readFormValues,
  renderCheckbox,
  renderField,
  renderFieldset,
  renderInput,
  renderSelect,
  renderSubmitButton,
} from "../ui/forms.js";
import { renderIcon } from "../ui/icons.js";
import { renderImportPreview, renderImportSummary } from "./import-report.js";
import { operatorOptions, orderOptions, renderNameField } from "./new-board.js";

/** @param {PageContext} context */
export const renderImportPage = ({ signal }) => [
  renderHeading("Import a file", "A board that does not exist yet is created from the file."),
  createImportForm(signal),
];

/** @param {BoardContext} context */
export const renderImportTab = ({ board, signal }) => createImportForm(signal, board.name);

/**
 * Creates the import form. It runs a dry run after each change, and imports only with the file and options that were
 * previewed.
 * @param {AbortSignal} signal
 * @param {string} [board]
 */
function createImportForm(signal, board) {
  /** @type {File} */
  let file;
  let dryRunController = new AbortController();
  const columns = h("datalist", { id: "columns" });
  const result = h("div", { class: "stack", "aria-live": "polite" });
  const options = h(
    "form",
    { class: "stack", onchange: runDryRun, onsubmit: (event) => event.preventDefault() },
    renderOptionFields(board),
    columns,
  );
  const details = h("div", { class: "split wide", hidden: true }, result, h("aside", {}, renderCard("Import options", options)));
  const label = h("b", {}, "Drop a file here, or choose one");

  async function runDryRun() {
    dryRunController.abort();
    const dryRunSignal = AbortSignal.any([signal, (dryRunController = new AbortController()).signal]);
    const name = board ?? readFormValues(options).getText("name");
    const [query, body] = [buildImportQuery(options), file];
    setChildren(result, renderCard("Preview", renderNote("Checking every row…")));
    try {
      /** @type {Api.ImportReport} */
      const report = await requestJson("POST", buildBoardPath(name, "import"), {
        query: { ...query, dry_run: true },
        body,
        signal: dryRunSignal,
      });
      const runImport = async () => {
        const finalReport = await requestJson("POST", buildBoardPath(name, "import"), { query, body });
        setChildren(
          result,
          renderCard(
            "Imported",
            renderImportSummary(finalReport),
            h("div", {}, h("a", { class: "button primary", href: buildBoardLink(name) }, "See the ranking")),
          ),
        );
      };
      const newRowCount = report.applied + report.unchanged;
      setChildren(
        columns,
        report.file.columns.map((value) => h("option", { value })),
      );
      setChildren(
        result,
        renderCard(
          "Preview",
          renderImportPreview(name, report),
          newRowCount > 0 && createForm([], renderSubmitButton(`Import ${formatCount(newRowCount, "row")}`), runImport),
        ),
      );
    } catch (error) {
      if (!dryRunSignal.aborted)
        setChildren(
          result,
          renderCard(
            "Preview",
            renderError(error),
            renderNote("Nothing was written. Change the import options, or drop another file."),
          ),
        );
    }
  }

  /** @param {FileList | undefined | null} files */
  function selectFile(files) {
    if (!files?.length) return;
    file = files[0];
    const name = options.elements.namedItem("name");
    if (name instanceof HTMLInputElement)
      name.value ||=
        file.name
          .split(".")[0]
          .replace(/[^\w:-]+/g, "-")
          .replace(/^[_:-]+/, "")
          .slice(0, 64) || "scores";
    setChildren(label, isolateText(file.name));
    details.hidden = false;
    dropZone.classList.add("has-file");
    runDryRun();
  }

  // Reset the input after each selection, so that choosing the same file again after an edit fires `change`.
  const fileInput = h("input", {
    type: "file",
    onchange: () => {
      selectFile(fileInput.files);
      fileInput.value = "";
    },
  });
  const dropZone = h(
    "label",
    { class: "drop-zone" },
    fileInput,
    renderIcon("upload"),
    label,
    h("small", {}, "CSV, TSV, JSON, JSON Lines or Excel. You see a preview before anything is written."),
  );
  // The whole window accepts the drop; otherwise a drop outside dropZone would navigate the browser to the file.
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(
      type,
      (event) => {
        event.preventDefault();
        dropZone.classList.toggle("drag-over", type === "dragover");
        if (type === "drop") selectFile(event.dataTransfer?.files);
      },
      { signal },
    );
  }
  return [dropZone, details];
}

/**
 * Renders the import options. Each label includes the command-line flag, because the server's error messages refer to
 * options by flag.
 * @param {string} [board]
 */
function renderOptionFields(board) {
  const renderLabelWithFlag = (/** @type {string} */ label, /** @type {string} */ name) =>
    h("span", {}, label, " ", h("code", { class: "flag" }, `--${name.replaceAll("_", "-")}`));
  /** @param {string} label @param {string} name @param {string} placeholder @param {string} [list] */
  const renderTextOption = (label, name, placeholder, list) =>
    renderField(renderLabelWithFlag(label, name), renderInput(name, { placeholder, list }));
  /** @param {string} label @param {string} name @param {[string, string][]} choices */
  const renderSelectOption = (label, name, choices) =>
    renderField(renderLabelWithFlag(label, name), renderSelect(name, [["", "Automatic"], ...choices]));
  const renderCheckboxOption = (/** @type {string} */ label, /** @type {string} */ name) =>
    renderCheckbox(renderLabelWithFlag(label, name), name, { value: "true" });
  return [
    !board && [
      renderNameField(""),
      h(
        "div",
        { class: "fields" },
        renderSelectOption("Score is", "op", operatorOptions),
        renderSelectOption("Who wins", "order", orderOptions),
      ),
    ],
    h(
      "div",
      { class: "fields" },
      renderTextOption("Members", "member", "member", "columns"),
      renderTextOption("Scores", "score", "score", "columns"),
      renderTextOption("Times", "time", "time", "columns"),
      renderTextOption("Scopes", "scope", "scope", "columns"),
    ),
    renderCheckboxOption("Skip bad rows", "skip_bad"),
    h(
      "details",
      {},
      h("summary", {}, "More options"),
      h(
        "div",
        { class: "stack" },
        h(
          "div",
          { class: "fields" },
          renderTextOption("Columns", "value", "points=Pts, goals=GF"),
          renderTextOption("Submit ids", "id", "", "columns"),
          renderTextOption("Ignore", "ignore", "", "columns"),
          renderTextOption("Sheet", "sheet", ""),
          renderTextOption("Period", "into_period", "2026-W10"),
          renderTextOption("Scope", "into_scope", ""),
          renderSelectOption("Dates", "date_format", [
            ["dmy", "Day first"],
            ["mdy", "Month first"],
            ["ymd", "Year first"],
            ["excel", "Excel serial"],
            ["unix", "Unix seconds"],
            ["unix-ms", "Unix milliseconds"],
          ]),
          renderSelectOption("Decimals", "decimal", [
            ["point", "1.5"],
            ["comma", "1,5"],
          ]),
          renderTextOption("Encoding", "encoding", "UTF-8"),
          renderTextOption("Delimiter", "delimiter", ""),
        ),
        renderFieldset(
          "Also",
          renderCheckboxOption("No header", "no_header"),
          renderCheckboxOption("Round extra decimals", "round"),
          renderCheckboxOption("Count it again", "again"),
        ),
      ),
    ),
  ];
}

/** @param {HTMLFormElement} options @returns {Query} */
function buildImportQuery(options) {
  const fields = [...new FormData(options)].filter(([name]) => name !== "name");
  return Object.fromEntries(
    fields.map(([name, text]) => [
      name,
      ["value", "scope", "ignore"].includes(name) ? parseCommaList(String(text)) : String(text),
    ]),
  );
}
