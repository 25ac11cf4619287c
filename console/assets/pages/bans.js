import { buildBoardPath, getJson, requestJson } from "../core/api.js";
import { formatCount } from "../core/format.js";
import { buildBoardLink, navigateTo, reloadPage } from "../core/router.js";
import { renderCard, renderEmptyState, renderRelativeTime, renderTable } from "../ui/components.js";
import { createActionButton, openFormDialog } from "../ui/dialogs.js";
import { h, isolateText } from "../ui/dom.js";
import { renderButton, renderField, renderInput } from "../ui/forms.js";
import { renderMemberLabel } from "../ui/member-label.js";
import { renderCursorPager } from "../ui/pickers.js";

const banDescription =
  "A ban hides a member from every ranking of this board, past ones too, and rejects their submits. Lifting it restores every entry.";

/** @param {BoardContext} context */
export async function renderBansTab(context) {
  const {
    board: { name },
    query,
    signal,
  } = context;
  /** @type {{bans: Api.Ban[], total: number, next?: string}} */
  const { bans, total, next } = await getJson(buildBoardPath(name, "bans"), { cursor: query.cursor }, signal);
  const banButton = renderButton("Ban a member", () => openBanDialog(name));
  if (total === 0) return renderCard("", renderEmptyState("Nobody is banned", banDescription, banButton));
  return renderCard(
    "",
    h("header", { class: "row space-between" }, h("h2", {}, formatCount(total, "ban")), banButton),
    renderTable(
      ["Member", "Banned", ""],
      bans.map(({ member, since }) => [
        renderMemberLabel({ member }),
        renderRelativeTime(since),
        createActionButton("Lift the ban", () => requestJson("DELETE", buildBoardPath(name, "bans", member)).then(reloadPage)),
      ]),
    ),
    renderCursorPager(context, next),
  );
}

/** @param {string} board @param {string} [member] If omitted, the dialog prompts for it. */
export function openBanDialog(board, member) {
  openFormDialog({
    title: member ? ["Ban ", isolateText(member), "?"] : "Ban a member",
    description: banDescription,
    fields: !member && renderField("Member id", renderInput("member", { required: true })),
    submitLabel: "Ban",
    danger: true,
    onSubmit: ({ getText }) =>
      requestJson("PUT", buildBoardPath(board, "bans", member ?? getText("member"))).then(() =>
        navigateTo(buildBoardLink(board, "bans")),
      ),
  });
}
