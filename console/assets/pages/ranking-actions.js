import { buildBoardPath, requestJson, sendRequest } from "../core/api.js";
import { capitalize, parseCommaList } from "../core/format.js";
import { formatNumber } from "../core/numbers.js";
import { getRankingQuery } from "../core/router.js";
import { openFormDialog, showToast } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { renderField, renderInput, renderSelect } from "../ui/forms.js";

/** @param {BoardContext} context */
export function openSubmitDialog({ board: { name, spec }, query }) {
  const columns = spec.columns?.map((column) => column.name);
  // The id makes the submit idempotent, so resubmitting the form after a lost response cannot count twice.
  const id = "console-" + crypto.getRandomValues(new BigUint64Array(2)).join("-");
  openFormDialog({
    title: "Submit a score",
    description: spec.op === "add" && "It is added to the member's total. A negative number subtracts.",
    fields: [
      renderField("Member", renderInput("member", { required: true, value: query.id })),
      columns?.map((column) => renderField(capitalize(column), renderInput(`values.${column}`))) ??
        renderField("Score", renderInput("score", { required: true })),
      renderField("Scopes", renderInput("scopes", { value: query.scope }), "Optional, comma-separated."),
    ],
    submitLabel: "Submit",
    async onSubmit({ getText }) {
      const columnValues = columns?.map((column) => [column, getText(`values.${column}`).trim()]).filter(([, number]) => number);
      const scoreFields = columnValues ? { values: Object.fromEntries(columnValues) } : { score: getText("score").trim() };
      const { status, entry } = await requestJson("POST", buildBoardPath(name, "scores"), {
        body: { id, member: getText("member"), scopes: parseCommaList(getText("scopes")), ...scoreFields },
      });
      if (status === "held" || !entry) showToast("A guard held it for review.");
      else
        showToast(
          `${status === "applied" ? "Now" : "Still"} rank ${formatNumber(entry.rank)}, with ${formatNumber(entry.score)}.`,
        );
    },
  });
}

/** @param {BoardContext} context */
export function openExportDialog({ board: { name, spec }, query }) {
  const ranking = { ...getRankingQuery(query), period: query.period ?? spec.periods[0] };
  openFormDialog({
    title: `Export ${name}`,
    description: "With ranks and times, in a form that an import restores.",
    fields: [
      renderField(
        "Rankings",
        renderSelect("rankings", [
          ["one", "The chosen period and scope"],
          ["all", "Every period and scope"],
        ]),
      ),
      renderField(
        "Format",
        renderSelect("format", [
          ["csv", "CSV"],
          ["xlsx", "Excel"],
          ["jsonl", "JSON Lines"],
        ]),
      ),
    ],
    submitLabel: "Download",
    async onSubmit({ getText }) {
      const response = await sendRequest("GET", buildBoardPath(name, "export"), {
        query: { ...(getText("rankings") === "one" && ranking), format: getText("format") },
      });
      // Download through a blob URL, because a plain link cannot send the Authorization header.
      const href = URL.createObjectURL(await response.blob());
      h("a", { href, download: `${name}.${getText("format")}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },
  });
}
