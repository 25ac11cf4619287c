import { buildBoardPath, getJson, requestJson } from "../core/api.js";
import { capitalize } from "../core/format.js";
import { formatNumber } from "../core/numbers.js";
import { buildBoardLink, reloadPage } from "../core/router.js";
import { hasRole } from "../core/session.js";
import { pollWhileVisible } from "../core/timers.js";
import {
  formatSubmissionScore,
  renderBadge,
  renderCard,
  renderEmptyState,
  renderJson,
  renderRelativeTime,
  renderStatList,
} from "../ui/components.js";
import { createActionButton, openFormDialog, showToast } from "../ui/dialogs.js";
import { h, isolateText } from "../ui/dom.js";
import { renderButton, renderCheckbox } from "../ui/forms.js";
import { renderMemberLabel } from "../ui/member-label.js";
import { renderCursorPager } from "../ui/pickers.js";

/**
 * Returns the number of pending reviews, or 0 if the caller is not authorized to list them.
 * @param {Api.Board} board
 * @param {AbortSignal} signal
 * @returns {Promise<number>}
 */
export const countPendingReviews = async (board, signal) =>
  hasRole("admin") ? (await getJson(buildBoardPath(board.name, "reviews"), { limit: 1 }, signal)).total : 0;

/** @param {BoardContext} context */
export async function renderReviewsTab(context) {
  const { board, query, signal } = context;
  /** @type {{reviews: Api.Review[], next?: string}} */
  const { reviews, next } = await getJson(buildBoardPath(board.name, "reviews"), { limit: 25, cursor: query.cursor }, signal);
  if (reviews.length > 0)
    return [reviews.map((review) => renderReviewCard(board.name, review)), renderCursorPager(context, next)];
  // Only an empty queue refreshes automatically: if the list shifted, a click could land on a different submit.
  if (!query.cursor) pollWhileVisible(3000, signal, async () => (await countPendingReviews(board, signal)) > 0 && reloadPage());
  return [
    renderCard(
      "",
      renderEmptyState(
        "Nothing to review",
        board.spec.guards
          ? "Submits that the board's guards hold or flag will wait here."
          : "This board has no guards. Add some to its spec, to hold scores that are too good to be true.",
        !board.spec.guards && h("a", { class: "button", href: buildBoardLink(board.name, "settings") }, "Open settings"),
      ),
    ),
    renderCursorPager(context),
  ];
}

/** @param {string} board @param {Api.Review} review */
function renderReviewCard(board, review) {
  const { id, member, reason, action: guardAction, queued, submit, standing } = review;
  const missingText = review.standing_unavailable ? "Unavailable" : "No entry";
  const isHeld = guardAction === "hold";
  /** @param {string} decision @param {string} successMessage @param {Query} [query] */
  async function submitDecision(decision, successMessage, query) {
    await requestJson("POST", buildBoardPath(board, "reviews", id, decision), { query });
    showToast(successMessage);
    reloadPage();
  }
  const openRejectDialog = () =>
    openFormDialog({
      title: ["Reject this submit by ", isolateText(member), "?"],
      description: isHeld ? "It is permanently discarded." : "It is reverted in the rankings.",
      fields: renderCheckbox("Also ban them from this board, and reject their other submits", "ban"),
      submitLabel: "Reject",
      danger: true,
      onSubmit: ({ getText }) => submitDecision("reject", "Rejected.", { ban: Boolean(getText("ban")) }),
    });
  return h(
    "article",
    { class: "card review" },
    h(
      "header",
      { class: "row" },
      renderMemberLabel({ member }, buildBoardLink(board, "member", { id: member })),
      isHeld ? renderBadge("Held", "gold") : renderBadge("Applied and flagged", "error"),
    ),
    h("p", { class: "notice" }, capitalize(reason)),
    renderStatList([
      ["Submitted", formatSubmissionScore(submit)],
      ["Current score", standing ? `${formatNumber(standing.score)}, rank ${formatNumber(standing.rank)}` : missingText],
      ["Scopes", isolateText(submit.scopes?.join(", ") ?? "None")],
      ["Queued", renderRelativeTime(queued)],
    ]),
    submit.data && h("details", {}, h("summary", {}, "Data"), renderJson(submit.data)),
    h(
      "div",
      { class: "row buttons" },
      renderButton("Reject", openRejectDialog, { class: "danger" }),
      createActionButton("Approve", () => submitDecision("approve", "Approved."), "primary"),
    ),
  );
}
