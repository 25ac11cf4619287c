import { ApiError, buildBoardPath, getJson, getJsonWithEtag, requestJson } from "../core/api.js";
import { formatCount } from "../core/format.js";
import { navigateTo, reloadPage } from "../core/router.js";
import { hasRole } from "../core/session.js";
import { renderCard, renderJson, renderNote } from "../ui/components.js";
import { openDialog, openFormDialog, showToast } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { createForm, renderButton, renderCheckbox, renderField, renderInput, renderJsonEditor, renderSubmitButton } from "../ui/forms.js";

/** Ends the detail of each spec_conflict that force overrides. */
const FORCE_HINT = "; use force to accept that";

/**
 * Saves a spec. If the change would delete or misstate entries, it asks for confirmation first.
 * @param {string} name
 * @param {string} body
 * @param {string | undefined} ifMatch
 * @param {boolean} [force]
 * @returns {Promise<void>}
 */
async function saveSpec(name, body, ifMatch, force) {
  try {
    await requestJson("PUT", buildBoardPath(name), { query: { force }, body, ifMatch });
  } catch (error) {
    if (!(error instanceof ApiError && error.message.endsWith(FORCE_HINT))) throw error;
    return openFormDialog({
      title: "Save this change?",
      description: `${error.message.slice(0, -FORCE_HINT.length)}.`,
      submitLabel: "Save",
      danger: true,
      confirmationText: name,
      onSubmit: () => saveSpec(name, body, ifMatch, true),
    });
  }
  showToast("Saved.");
  reloadPage();
}

/** @param {BoardContext} context */
export async function renderSettingsTab({ board: { name }, signal }) {
  const { body: board, etag } = await getJsonWithEtag(buildBoardPath(name), signal);
  const { spec } = board;
  if (!hasRole("admin")) return renderCard("Spec", renderJson(spec), renderNote("Changing it requires an admin key."));
  /** @type {Api.Page} */
  const { period } = await getJson(buildBoardPath(name, "entries"), { limit: 1 }, signal);
  const renderRankingFields = (/** @type {string} */ scopeHint) => [
    renderField("Period", renderInput("period", { value: period.id })),
    renderField("Scope", renderInput("scope"), scopeHint),
  ];
  /** @param {string} operation @param {import("../ui/forms.js").FormValues} values */
  const postOperation = (operation, { getText }) =>
    requestJson("POST", buildBoardPath(name, operation), {
      query: { period: getText("period"), scope: getText("scope"), prune: getText("prune") ? true : undefined },
    });
  /** @param {unknown} report */
  const showReport = (report) =>
    openDialog("Report", (closeDialog) => [
      renderJson(report),
      h("div", { class: "row buttons" }, renderButton("Done", closeDialog)),
    ]);
  const overallScopeHint = "Leave it empty for the overall ranking.";

  /** @type {(Omit<import("../ui/dialogs.js").FormDialogOptions, "fields"> & {fields?: () => Child})[]} */
  const operations = [
    {
      title: "Flush to SQL",
      submitLabel: "Flush",
      description: "Writes a ranking, as it stands, to the table laurel_standings.",
      fields: () => renderRankingFields(overallScopeHint),
      onSubmit: async (values) =>
        showToast(`Wrote ${formatCount((await postOperation("flush", values)).entries, "entry", "entries")}.`),
    },
    {
      title: "Verify",
      submitLabel: "Verify",
      description: "Compares a ranking with the server's source or backup, and writes nothing.",
      fields: () => renderRankingFields(overallScopeHint),
      onSubmit: (values) => postOperation("verify", values).then(showReport),
    },
    {
      title: "Rebuild",
      submitLabel: "Rebuild",
      danger: true,
      description: "Makes a ranking match the server's source. Entries missing from the source are removed.",
      fields: () => [
        renderRankingFields(overallScopeHint),
        renderCheckbox("Also empty the rankings that the source has no rows for", "prune"),
      ],
      onSubmit: (values) => postOperation("rebuild", values).then(showReport),
    },
    {
      title: "Close a period or a scope",
      submitLabel: "Close",
      danger: true,
      description: "Ends it now, permanently. It can still be read, and accepts no more submits.",
      fields: () =>
        renderRankingFields("Leave it empty to close every scope, or the period empty to close this scope in every period."),
      onSubmit: async (values) => showToast(`Closed ${formatCount((await postOperation("close", values)).rankings, "ranking")}.`),
    },
    {
      title: "Delete the board",
      submitLabel: "Delete",
      danger: true,
      confirmationText: name,
      description: "With every entry of every period. It cannot be undone.",
      onSubmit: () => requestJson("DELETE", buildBoardPath(name)).then(() => navigateTo("#/")),
    },
  ];

  return h(
    "div",
    { class: "split wide" },
    renderCard(
      "Spec",
      renderNote(
        "Tiers, guards, a league and how long periods are kept can be set here. A change that would reorder existing entries is rejected.",
      ),
      createForm(
        renderJsonEditor("spec", spec, { "aria-label": "Spec", required: true }),
        renderSubmitButton("Save"),
        ({ getText }) => saveSpec(name, getText("spec"), etag),
      ),
    ),
    h(
      "aside",
      {},
      renderCard(
        "Operations",
        h(
          "ul",
          { class: "operations" },
          operations.map((operation) =>
            h(
              "li",
              {},
              h("div", {}, h("h3", {}, operation.title), renderNote(operation.description)),
              renderButton(operation.submitLabel, () => openFormDialog({ ...operation, fields: operation.fields?.() }), {
                class: operation.danger && "danger",
              }),
            ),
          ),
        ),
      ),
    ),
  );
}
