import { buildApiPath, getJson, requestJson } from "../core/api.js";
import { parseCommaList } from "../core/format.js";
import { reloadPage } from "../core/router.js";
import { caller } from "../core/session.js";
import { renderBadge, renderCard, renderEmptyState, renderHeading, renderRelativeTime, renderTable } from "../ui/components.js";
import { openFormDialog, openSecretDialog } from "../ui/dialogs.js";
import { h, isolateText } from "../ui/dom.js";
import { renderButton, renderField, renderInput, renderSelect } from "../ui/forms.js";
import { renderIcon } from "../ui/icons.js";

/** @param {PageContext} context */
export async function renderKeysPage({ signal }) {
  /** @type {{keys: Api.Key[]}} */
  const { keys } = await getJson("v1/keys", {}, signal);
  return [
    renderHeading(
      "Keys",
      "Give each server and each person their own, with only the access that they need.",
      renderButton([renderIcon("plus"), "New key"], openNewKeyDialog, { class: "primary" }),
    ),
    renderCard(
      "",
      keys.length === 0
        ? renderEmptyState(
            "No keys yet",
            "The server's own admin key is not listed. Create a write key for your game server, and keep the admin key to yourself.",
          )
        : renderTable(
            ["Name", "Role", "Boards", "Id", "Created", ""],
            keys.map((key) => [
              h("b", {}, isolateText(key.name || "Unnamed")),
              renderBadge(key.role, key.role === "admin" ? "gold" : key.role === "write" ? "success" : "plain"),
              key.boards?.join(", ") ?? "All",
              h("code", {}, key.id),
              renderRelativeTime(key.created),
              renderButton("Revoke", () => openRevokeDialog(key), { class: "danger" }),
            ]),
          ),
    ),
  ];
}

/** Renders the field that restricts a key or a webhook to specific boards. */
export const renderBoardsField = () =>
  renderField(
    "Boards",
    renderInput("boards", { placeholder: "All", value: caller?.boards?.join(", ") }),
    "Comma-separated names.",
  );

/** @param {string} text The value of the field from renderBoardsField. */
export const parseBoardsField = (text) => (text.trim() ? parseCommaList(text) : undefined);

function openNewKeyDialog() {
  openFormDialog({
    title: "New key",
    fields: [
      renderField("Name", renderInput("name", { required: true, placeholder: "game server" })),
      renderField(
        "Role",
        renderSelect("role", [
          ["read", "Read: rankings"],
          ["write", "Write: also submits and player tokens"],
          ["admin", "Admin: everything"],
        ]),
      ),
      renderBoardsField(),
      renderField(
        "Profiles",
        renderSelect("profiles", [
          ["", "Default: as the role for all boards, and none for some"],
          ["none", "None: only public fields"],
          ["read", "Read"],
          ["write", "Write"],
        ]),
        "All boards share the profiles.",
      ),
    ],
    submitLabel: "Create key",
    async onSubmit({ getText }) {
      const { key } = await requestJson("POST", "v1/keys", {
        body: {
          name: getText("name"),
          role: getText("role"),
          boards: parseBoardsField(getText("boards")),
          profiles: getText("profiles") || undefined,
        },
      });
      openSecretDialog("Your new key", key);
      reloadPage();
    },
  });
}

/** @param {Api.Key} key */
function openRevokeDialog({ id, name }) {
  openFormDialog({
    title: ["Revoke ", isolateText(name || id), "?"],
    description: [
      "It stops working, and so do the keys, tokens and webhooks that it created.",
      id === caller?.key_id && " You are signed in with it.",
    ],
    submitLabel: "Revoke",
    danger: true,
    onSubmit: () => requestJson("DELETE", buildApiPath("keys", id)).then(reloadPage),
  });
}
