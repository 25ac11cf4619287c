import { buildApiPath, buildBoardPath, catchMemberNotFound, getJson, requestJson } from "../core/api.js";
import { capitalize, formatPeriod } from "../core/format.js";
import { formatNumber, getColumnDecimals, toDecimalString } from "../core/numbers.js";
import { buildBoardLink, getRankingQuery, navigateTo, reloadPage } from "../core/router.js";
import { caller, hasRole } from "../core/session.js";
import { renderCard, renderJson, renderNote, renderRelativeTime, renderStatList, renderTable } from "../ui/components.js";
import { openFormDialog, showToast } from "../ui/dialogs.js";
import { h, isolateText } from "../ui/dom.js";
import { renderButton, renderField, renderJsonEditor } from "../ui/forms.js";
import { getDisplayName, renderAvatar } from "../ui/member-label.js";
import { createPeriodPicker } from "../ui/pickers.js";
import { renderRankHistory } from "../ui/plots.js";
import { getTierClass } from "../ui/standings.js";
import { openBanDialog } from "./bans.js";

/** @param {BoardContext} context */
export async function renderMemberTab(context) {
  const { board, query, signal } = context;
  const { id: member = "" } = query;
  const ranking = getRankingQuery(query);
  const path = buildBoardPath(board.name, "members", member);
  /** @type {[Api.Page, Api.Standing | null, {history: Api.Standing[]}]} */
  const [{ period }, standing, { history }] = await Promise.all([
    getJson(buildBoardPath(board.name, "entries"), { ...ranking, limit: 1 }, signal),
    getJson(path, { ...ranking, profiles: true }, signal).catch(catchMemberNotFound),
    getJson(`${path}/history`, ranking, signal),
  ]);
  /** @type {Api.Fields | null} */
  const profile = standing
    ? (standing.profile ?? null)
    : await getJson(buildApiPath("members", member), {}, signal).catch(catchMemberNotFound);
  const memberInfo = { member, profile };
  return [
    h("div", { class: "toolbar" }, createPeriodPicker(context, period, { id: member }).element),
    h(
      "div",
      { class: "split" },
      h(
        "div",
        { class: "stack" },
        renderCard(
          "",
          h(
            "header",
            { class: "member-header" },
            renderAvatar(memberInfo),
            h(
              "div",
              {},
              h("h2", {}, isolateText(getDisplayName(memberInfo))),
              renderNote(isolateText(member), query.scope && [" in ", isolateText(query.scope)]),
            ),
            standing &&
              h(
                "a",
                {
                  class: "button",
                  href: buildBoardLink(board.name, board.spec.league ? "league" : "", { ...ranking, around: member }),
                },
                board.spec.league ? "See their group" : "See in the ranking",
              ),
          ),
          standing
            ? renderStandingStats(board.spec, standing)
            : renderNote(`No entry in ${formatPeriod(period)}. They have not scored in it, or are banned.`),
        ),
        period.id !== "all" &&
          history.length > 0 &&
          renderCard(
            "Rank across periods",
            renderRankHistory(history.toReversed()),
            renderTable(
              ["Period", "Rank", "Score", ""],
              history.map(({ period, rank, total, score, tier }) => [
                formatPeriod(period),
                `${formatNumber(rank)} of ${formatNumber(total)}`,
                formatNumber(score, getColumnDecimals(board.spec)),
                tier && h("span", { class: `tag ${getTierClass(tier)}` }, tier),
              ]),
            ),
          ),
      ),
      h(
        "aside",
        { class: "stack" },
        renderCard(
          "Profile",
          profile ? renderJson(profile) : renderNote("None yet. A profile's name and avatar show on every board."),
          hasRole("write") &&
            h(
              "div",
              {},
              renderButton("Edit profile", () => openProfileDialog(member, profile)),
            ),
        ),
        standing?.data && renderCard("Data of this entry", renderJson(standing.data)),
        hasRole("write") &&
          renderCard(
            "Moderate",
            h(
              "div",
              { class: "row" },
              standing && renderButton("Remove entry", () => openRemoveDialog(context, member, period), { class: "danger" }),
              hasRole("admin") && renderButton("Ban", () => openBanDialog(board.name, member), { class: "danger" }),
              hasRole("admin") &&
                !caller?.boards &&
                renderButton("Erase", () => openEraseDialog(board.name, member), { class: "danger" }),
            ),
          ),
      ),
    ),
  ];
}

/** @param {Api.Spec} spec @param {Api.Standing} standing */
function renderStandingStats(spec, { rank, total, score, top_percent, tier, time, values = {} }) {
  /** @type {[Child, Child][]} */
  const pairs = [
    ["Rank", [formatNumber(rank), h("small", {}, ` of ${formatNumber(total)}`)]],
    ["Score", formatNumber(score, getColumnDecimals(spec))],
    ["Top", `${Number(Number(toDecimalString(top_percent)).toPrecision(2))}%`],
  ];
  for (const [name, value] of Object.entries(values))
    pairs.push([capitalize(name), formatNumber(value, getColumnDecimals(spec, name))]);
  if (tier) pairs.push(["Tier", capitalize(tier)]);
  return h("div", { class: "large" }, renderStatList([...pairs, ["Reached", renderRelativeTime(time)]]));
}

/** @param {string} member @param {Api.Fields | null} profile */
function openProfileDialog(member, profile) {
  openFormDialog({
    title: "Edit profile",
    fields: renderField(
      "A JSON object",
      renderJsonEditor("profile", profile ?? { name: member }),
      "The console shows name, and avatar if it is an http(s) URL.",
    ),
    submitLabel: "Save",
    onSubmit: ({ getText }) => requestJson("PUT", buildApiPath("members", member), { body: getText("profile") }).then(reloadPage),
  });
}

/** @param {BoardContext} context @param {string} member @param {Api.Period} period */
function openRemoveDialog({ board, query }, member, period) {
  openFormDialog({
    title: ["Remove ", isolateText(member), "?"],
    description: `Their entry in ${formatPeriod(period)}, ${query.scope ?? "overall"}, is permanently deleted. Their other entries stay, and they can score again.`,
    submitLabel: "Remove entry",
    danger: true,
    onSubmit: () =>
      requestJson("DELETE", buildBoardPath(board.name, "members", member), {
        query: { period: period.id, scope: query.scope },
      }).then(reloadPage),
  });
}

/** @param {string} board @param {string} member */
function openEraseDialog(board, member) {
  openFormDialog({
    title: ["Erase ", isolateText(member), "?"],
    description: "This removes them from every board, archive, backup and queue, with their profile. It cannot be undone.",
    confirmationText: "erase",
    submitLabel: "Erase everywhere",
    danger: true,
    async onSubmit() {
      await requestJson("DELETE", buildApiPath("members", member));
      showToast("Erased.");
      navigateTo(buildBoardLink(board));
    },
  });
}
