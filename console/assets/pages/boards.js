import { buildBoardPath, getJson } from "../core/api.js";
import { formatCount, formatPeriod, summarizeSpec } from "../core/format.js";
import { buildBoardLink, replaceQuery } from "../core/router.js";
import { hasRole } from "../core/session.js";
import { pollWhileVisible } from "../core/timers.js";
import { createCountdown, renderBadge, renderEmptyState, renderError, renderHeading, renderNote } from "../ui/components.js";
import { h, setChildren } from "../ui/dom.js";
import { createSearchForm, renderButton } from "../ui/forms.js";
import { renderIcon } from "../ui/icons.js";
import { createStandingsTable } from "../ui/standings.js";
import { renderBoardBadges } from "./board.js";
import { countPendingReviews } from "./reviews.js";

const boardsPerPage = 12;

/** @param {PageContext} context @param {Api.Board[]} boards */
export async function renderBoardsPage({ query, signal }, boards) {
  const actions = hasRole("admin") && [
    h("a", { class: "button", href: "#/import" }, renderIcon("upload"), "Import a file"),
    h("a", { class: "button primary", href: "#/new" }, renderIcon("plus"), "New board"),
  ];
  if (boards.length === 0) {
    return [
      renderHeading("Boards", ""),
      renderEmptyState(
        "No boards yet",
        actions
          ? "Start from a preset, or from a file of scores that you already have."
          : "Ask an admin to create one, or for a key with access to one.",
        actions,
      ),
    ];
  }
  const { find: filter = "" } = query;
  const offset = Number(query.from) || 0;
  const matchingBoards = boards.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  return [
    renderHeading(
      "Boards",
      formatCount(boards.length, "board"),
      (boards.length > boardsPerPage || filter) &&
        createSearchForm("Find a board", { id: "find", value: filter }, (text) => replaceQuery({ find: text })),
      actions,
    ),
    matchingBoards.length === 0 && renderEmptyState("No board has that in its name", "Try a shorter part of it."),
    h(
      "div",
      { class: "board-cards" },
      await Promise.all(matchingBoards.slice(offset, offset + boardsPerPage).map((board) => createBoardCard(board, signal))),
    ),
    matchingBoards.length > boardsPerPage &&
      h(
        "div",
        { class: "row buttons" },
        renderButton("Previous", () => replaceQuery({ find: filter, from: Math.max(0, offset - boardsPerPage) }), {
          id: "previous",
          disabled: offset === 0,
        }),
        renderButton("Next", () => replaceQuery({ find: filter, from: offset + boardsPerPage }), {
          id: "next",
          disabled: offset + boardsPerPage >= matchingBoards.length,
        }),
      ),
  ];
}

/**
 * Creates a board's summary card. It polls, because one event stream per card would exhaust the browser's connection
 * limit.
 * @param {Api.Board} board
 * @param {AbortSignal} signal
 */
async function createBoardCard(board, signal) {
  const table = createStandingsTable({ spec: board.spec, compact: true });
  const countdown = createCountdown(signal, board.spec.closes);
  const [summary, status, badges] = [h("span"), h("div", { class: "status" }), h("div", { class: "row" })];
  async function loadRanking() {
    /** @type {[Api.Page, number]} */
    const [page, reviewCount] = await Promise.all([
      getJson(buildBoardPath(board.name, "entries"), { limit: 3, profiles: true }, signal),
      countPendingReviews(board, signal),
    ]);
    table.update(page.entries);
    countdown.update(page.period);
    setChildren(summary, `${formatCount(page.total, "member")} · ${formatPeriod(page.period)}`);
    setChildren(status, page.total === 0 && renderNote("No scores in this ranking yet."));
    setChildren(badges, reviewCount > 0 && renderBadge(`${reviewCount} to review`, "error"), renderBoardBadges(board.spec));
  }
  const refreshCard = () => loadRanking().catch((error) => setChildren(status, renderError(error)));
  await refreshCard();
  pollWhileVisible(3000, signal, refreshCard);
  return h(
    "article",
    { class: "card board-card" },
    h(
      "header",
      {},
      h("h2", {}, h("a", { href: buildBoardLink(board.name) }, board.name)),
      badges,
      renderNote(summarizeSpec(board.spec)),
    ),
    table.element,
    status,
    h("footer", {}, summary, countdown.element),
  );
}
