import { buildBoardPath, getJson } from "../core/api.js";
import { formatPeriod, formatPeriodKind } from "../core/format.js";
import { getRankingQuery, replaceQuery } from "../core/router.js";
import { h, setChildren } from "./dom.js";
import { createSearchForm, renderButton, renderIconButton, renderSelect } from "./forms.js";

/** @typedef {[string, string]} SelectOption */

/**
 * Creates the controls that select a period kind and step between periods.
 * @param {BoardContext} context
 * @param {Api.Period} period
 * @param {Query} [preservedQuery]
 */
export function createPeriodPicker({ board, query }, period, preservedQuery = {}) {
  const kinds = board.spec.periods;
  const kind = query.period ?? kinds[0];
  const ago = Number(query.ago ?? 0);
  const changePeriod = (/** @type {Query} */ change) => replaceQuery({ ...preservedQuery, ...getRankingQuery(query), ...change });
  const periodLabel = h("span", { class: "period" }, formatPeriod(period));
  const hasEnded = ago > 0 || (query.at && Date.parse(period.end ?? "") < Date.now());
  const element = [
    kinds.length > 1 &&
      h(
        "div",
        { class: "segments", role: "group", "aria-label": "Kind of period" },
        kinds.map((option) =>
          renderButton(formatPeriodKind(option), () => changePeriod({ period: option, at: null, ago: null }), {
            id: `kind-${option}`,
            "aria-pressed": String(option === kind),
          }),
        ),
      ),
    period.id !== "all" &&
      h(
        "div",
        { class: "stepper", role: "group", "aria-label": "Period" },
        renderIconButton("previous", "Earlier period", () => changePeriod({ ago: ago + 1 }), { id: "earlier" }),
        periodLabel,
        renderIconButton("next", "Later period", () => changePeriod(ago ? { ago: ago - 1 } : { at: period.end }), {
          id: "later",
          disabled: !hasEnded,
        }),
      ),
  ];
  return { element, update: (/** @type {Api.Period} */ newPeriod) => setChildren(periodLabel, formatPeriod(newPeriod)) };
}

/**
 * Creates a dropdown of the period's scopes, or a text input if there are too many to list.
 * @param {BoardContext} context
 * @param {Api.Period} period
 */
export async function createScopePicker({ board, query, signal }, period) {
  /** @type {Api.Rankings} */
  const { rankings, next } = await getJson(buildBoardPath(board.name, "rankings"), { period: period.id, limit: 200 }, signal);
  const selectScope = (/** @type {string} */ scope) => replaceQuery({ ...getRankingQuery(query), scope });
  if (next) return createSearchForm("Scope", { id: "scope", value: query.scope }, selectScope);
  const scopes = [...new Set([...rankings.map((ranking) => ranking.scope), query.scope])].filter(Boolean);
  return (
    scopes.length > 0 &&
    renderSelect(
      "scope",
      [["", "Overall"], ...scopes.map((scope) => /** @type {SelectOption} */ ([scope, scope]))],
      query.scope,
      { id: "scope", "aria-label": "Scope", onchange: (event) => selectScope(event.target.value) },
    )
  );
}

/**
 * Renders the pager for a list that has only a forward cursor.
 * @param {PageContext} context
 * @param {string} [next]
 */
export function renderCursorPager({ query }, next) {
  return (
    (query.cursor || next) &&
    h(
      "div",
      { class: "row buttons" },
      renderButton("First page", () => replaceQuery({}), { disabled: !query.cursor }),
      renderButton("Next page", () => replaceQuery({ cursor: next }), { id: "more", disabled: !next }),
    )
  );
}
