import { buildBoardPath, buildQueryString, getJsonWithEtag, requestJson, serverRootUrl } from "../core/api.js";
import { formatPeriodKind, parseCommaList } from "../core/format.js";
import { reloadPage } from "../core/router.js";
import { hasRole } from "../core/session.js";
import { renderCard, renderEmptyState, renderNote } from "../ui/components.js";
import { openFormDialog, renderCopyableText } from "../ui/dialogs.js";
import { h, setChildren } from "../ui/dom.js";
import { readFormValues, renderButton, renderCheckbox, renderField, renderInput, renderSelect } from "../ui/forms.js";

/** These heights must match embed.css. */
const [headerHeight, rowHeight] = [72, 48];

/** Renders the tab that builds the embed URL and iframe snippet of a public board. @param {BoardContext} context */
export function renderEmbedTab({ board: { name, spec } }) {
  if (!spec.public) {
    return renderCard(
      "",
      renderEmptyState(
        "This board is private",
        "A public board has a live page of its own, for an iframe or a stream overlay.",
        hasRole("admin") && renderButton("Make it public", () => openMakePublicDialog(name), { class: "primary" }),
      ),
    );
  }
  const preview = h("iframe", { title: "Preview" });
  const snippets = h("div", { class: "stack" });
  const options = h(
    "form",
    { class: "fields", onchange: updatePreview },
    renderField("Title", renderInput("title", { value: name })),
    renderField(
      "Rows",
      renderSelect(
        "limit",
        ["3", "5", "10", "25", "50"].map((rows) => [rows, rows]),
        "10",
      ),
    ),
    renderField(
      "Period",
      renderSelect(
        "period",
        spec.periods.map((kind) => [kind, formatPeriodKind(kind)]),
      ),
    ),
    renderField("Scope", renderInput("scope", { placeholder: "Overall" })),
    renderField(
      "Theme",
      renderSelect("theme", [
        ["", "The viewer's"],
        ["light", "Light"],
        ["dark", "Dark"],
      ]),
    ),
    renderCheckbox("Transparent background", "transparent", { value: "true" }),
  );
  function updatePreview() {
    const { getText } = readFormValues(options);
    const parameters = Object.fromEntries(
      ["title", "limit", "period", "scope", "theme", "transparent"].map((option) => [option, getText(option)]),
    );
    const { href } = new URL(`embed/${name}${buildQueryString(parameters)}`, serverRootUrl);
    const height = headerHeight + rowHeight * Number(parameters.limit);
    Object.assign(preview, { src: href, height });
    setChildren(
      snippets,
      h("h3", {}, "For a browser source in OBS"),
      renderCopyableText(href),
      h("h3", {}, "For a web page"),
      renderCopyableText(
        `<iframe src="${href.replaceAll("&", "&amp;")}" title="Leaderboard" width="420" height="${height}" style="border:0${parameters.transparent && ";color-scheme:light"}"></iframe>`,
      ),
    );
  }
  updatePreview();
  return h(
    "div",
    { class: "split wide" },
    renderCard(
      "Show it anywhere",
      options,
      snippets,
      renderNote(
        `Anyone can read this board without a key. Of profiles and data they see ${spec.public_fields?.join(", ") ?? "nothing"}.`,
      ),
      hasRole("admin") &&
        h(
          "div",
          {},
          renderButton("Make it private", () => openMakePrivateDialog(name), { class: "danger" }),
        ),
    ),
    h("aside", { class: "preview" }, preview),
  );
}

/**
 * Applies `change` to a freshly fetched spec, so that changes made since the page loaded are not overwritten.
 * @param {string} board
 * @param {Api.Spec} change
 */
async function updateSpec(board, change) {
  const { body, etag } = await getJsonWithEtag(buildBoardPath(board));
  await requestJson("PUT", buildBoardPath(board), { body: { ...body.spec, ...change }, ifMatch: etag });
  reloadPage();
}

/** @param {string} board */
function openMakePublicDialog(board) {
  openFormDialog({
    title: `Make ${board} public?`,
    description: "Anyone who can reach this server will be able to read its members' ids, scores and ranks, without a key.",
    fields: renderField(
      "Public fields",
      renderInput("public_fields", { value: "name, avatar" }),
      "The only fields of profiles and data that they will see.",
    ),
    submitLabel: "Make public",
    onSubmit: ({ getText }) => updateSpec(board, { public: true, public_fields: parseCommaList(getText("public_fields")) }),
  });
}

/** @param {string} board */
function openMakePrivateDialog(board) {
  openFormDialog({
    title: `Make ${board} private?`,
    description: "Every page and overlay that shows it goes blank.",
    submitLabel: "Make private",
    danger: true,
    onSubmit: () => updateSpec(board, { public: false }),
  });
}
