import { buildBoardPath, catchMemberNotFound, getJson } from "../core/api.js";
import { capitalize } from "../core/format.js";
import { buildBoardLink, getRankingQuery, replaceQuery } from "../core/router.js";
import { pollWhileVisible } from "../core/timers.js";
import { createCountdown, renderCard, renderEmptyState, renderNote } from "../ui/components.js";
import { h, isolateText } from "../ui/dom.js";
import { createSearchForm } from "../ui/forms.js";
import { createPeriodPicker } from "../ui/pickers.js";
import { createStandingsTable } from "../ui/standings.js";

/**
 * Renders the league group of the member that was looked up, or by default of the top-ranked member.
 * @param {BoardContext} context
 */
export async function renderLeagueTab(context) {
  const { board, query, signal } = context;
  const { league } = board.spec;
  if (!league) return renderEmptyState("This board has no league", "Add a league to its spec, under Settings.");
  const periodQuery = { ...getRankingQuery(query), scope: null };
  /** @type {Api.Page} */
  const topPage = await getJson(buildBoardPath(board.name, "entries"), { ...periodQuery, limit: 1 }, signal);
  const member = query.around ?? topPage.entries[0]?.member;
  /** @returns {Promise<Api.Group>} */
  const fetchGroup = () =>
    getJson(buildBoardPath(board.name, "members", member, "league"), { period: topPage.period.id, profiles: true }, signal);
  const group = member && (await fetchGroup().catch(catchMemberNotFound));
  const toolbar = h(
    "div",
    { class: "toolbar" },
    createPeriodPicker(context, topPage.period, { around: query.around }).element,
    createSearchForm("Find a member's group by id", { id: "member", value: query.around }, (around) =>
      replaceQuery({ ...periodQuery, around }),
    ),
  );
  if (!group) {
    return [
      toolbar,
      renderCard(
        "",
        renderEmptyState(
          query.around ? [isolateText(member), " has no group in this period"] : "No groups yet",
          "A member's first submit in a period assigns them to a group.",
        ),
      ),
    ];
  }

  const table = createStandingsTable({
    spec: board.spec,
    highlightedMember: member,
    buildMemberLink: (id) => buildBoardLink(board.name, "member", { id, ...periodQuery }),
  });
  const countdown = createCountdown(signal, board.spec.closes);
  table.update(group.entries);
  countdown.update(group.period);
  pollWhileVisible(1500, signal, async () => table.update((await fetchGroup()).entries));
  return [
    toolbar,
    h(
      "div",
      { class: "split" },
      h(
        "section",
        { class: "card flush" },
        h("header", { class: "card-bar" }, h("h2", {}, `${capitalize(group.division)}, group ${group.group}`), countdown.element),
        table.element,
      ),
      h(
        "aside",
        {},
        renderCard(
          "Divisions",
          h(
            "ol",
            { class: "divisions" },
            league.divisions
              .toReversed()
              .map((name) => h("li", { "aria-current": name === group.division && "true" }, capitalize(name))),
          ),
          renderNote(
            `Groups of up to ${league.size}. When a period ends, the top ${league.promote} of each move up a division and the bottom ${league.demote} move down.`,
          ),
        ),
      ),
    ),
  ];
}
