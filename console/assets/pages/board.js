import { ApiError, buildBoardPath, getJson } from "../core/api.js";
import { summarizeSpec } from "../core/format.js";
import { formatNumber } from "../core/numbers.js";
import { buildBoardLink } from "../core/router.js";
import { hasRole } from "../core/session.js";
import { pollWhileVisible } from "../core/timers.js";
import { formatError, renderBadge, renderEmptyState, renderHeading } from "../ui/components.js";
import { h, setChildren } from "../ui/dom.js";
import { renderButton } from "../ui/forms.js";
import { renderIcon } from "../ui/icons.js";
import { renderBansTab } from "./bans.js";
import { renderEmbedTab } from "./embed-options.js";
import { renderImportTab } from "./import.js";
import { renderLeagueTab } from "./league.js";
import { renderMemberTab } from "./member.js";
import { openExportDialog, openSubmitDialog } from "./ranking-actions.js";
import { renderRankingTab } from "./ranking.js";
import { countPendingReviews, renderReviewsTab } from "./reviews.js";
import { renderSettingsTab } from "./settings.js";

/** @type {{path: string, label: string, render: (context: BoardContext) => Child | Promise<Child>, isListed: (spec: Api.Spec) => boolean}[]} */
const tabs = [
  { path: "", label: "Ranking", render: renderRankingTab, isListed: () => true },
  { path: "member", label: "Member", render: renderMemberTab, isListed: () => false },
  { path: "league", label: "League", render: renderLeagueTab, isListed: (spec) => Boolean(spec.league) },
  { path: "reviews", label: "Review", render: renderReviewsTab, isListed: () => hasRole("admin") },
  { path: "bans", label: "Bans", render: renderBansTab, isListed: () => hasRole("admin") },
  { path: "import", label: "Import", render: renderImportTab, isListed: () => hasRole("admin") },
  { path: "share", label: "Embed", render: renderEmbedTab, isListed: () => true },
  { path: "settings", label: "Settings", render: renderSettingsTab, isListed: () => true },
];

/** Renders a badge for each optional feature that `spec` enables. @param {Api.Spec} spec */
export const renderBoardBadges = (spec) => [
  spec.public && renderBadge("Public", "success"),
  spec.league && renderBadge("League", "gold"),
  spec.tiers && renderBadge("Tiers", "gold"),
];

/**
 * Renders a board's heading, its tab bar and the tab at `path`.
 * @param {PageContext} pageContext
 * @param {string} name
 * @param {string} path
 */
export async function renderBoardPage(pageContext, name, path) {
  const activeTab = tabs.find((tab) => tab.path === path);
  if (!activeTab) throw new ApiError({ status: 404, detail: "A board has no such page." });
  /** @type {Api.Board} */
  const board = await getJson(buildBoardPath(name), {}, pageContext.signal);
  const context = { ...pageContext, board };

  const reviewCountBadge = h("span", { class: "count" });
  const refreshReviewCount = () =>
    countPendingReviews(board, context.signal).then((total) => setChildren(reviewCountBadge, total > 0 && formatNumber(total)));
  pollWhileVisible(5000, context.signal, refreshReviewCount);
  const [content] = await Promise.all([
    Promise.resolve(activeTab.render(context)).catch((error) =>
      renderEmptyState(
        "This cannot be shown",
        formatError(error),
        h("a", { class: "button", href: buildBoardLink(name) }, "Back to the ranking"),
      ),
    ),
    refreshReviewCount(),
  ]);
  return [
    renderHeading(
      [name, h("span", { class: "row" }, renderBoardBadges(board.spec))],
      summarizeSpec(board.spec),
      hasRole("read") && renderButton([renderIcon("download"), "Export"], () => openExportDialog(context)),
      hasRole("write") &&
        renderButton([renderIcon("plus"), "Submit a score"], () => openSubmitDialog(context), { class: "primary" }),
    ),
    h(
      "nav",
      { class: "tabs", "aria-label": "Board" },
      tabs
        .filter((tab) => tab === activeTab || tab.isListed(board.spec))
        .map((tab) =>
          h(
            "a",
            {
              href: buildBoardLink(name, tab.path, tab.path === "member" ? context.query : {}),
              "aria-current": tab === activeTab && "page",
            },
            tab.label,
            tab.path === "reviews" && reviewCountBadge,
          ),
        ),
    ),
    content,
  ];
}
