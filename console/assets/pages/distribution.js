import { buildBoardPath, getJson } from "../core/api.js";
import { formatNumber, getColumnDecimals, toBillionths } from "../core/numbers.js";
import { getRankingQuery } from "../core/router.js";
import { pollWhileVisible } from "../core/timers.js";
import { renderCard, renderStatList } from "../ui/components.js";
import { h, setChildren } from "../ui/dom.js";
import { renderHistogram } from "../ui/plots.js";
import { getTierClass } from "../ui/standings.js";

const hundredPercentInBillionths = 100_000_000_000n;

/**
 * Creates the score histogram, percentile and tier cards of a ranking, and refreshes them periodically.
 * @param {BoardContext} context
 * @param {number} entryCount The ranking's current size.
 */
export async function createDistributionCards(context, entryCount) {
  const {
    board: { name, spec },
    query,
    signal,
  } = context;
  const element = h("aside", { class: "stack" });
  const decimals = getColumnDecimals(spec);
  let renderedStatsJson = "";
  async function refreshCards() {
    /** @type {Api.Stats} */
    const stats = await getJson(
      buildBoardPath(name, "stats"),
      { ...getRankingQuery(query), buckets: Math.min(24, Math.max(5, Math.ceil(entryCount / 4))) },
      signal,
    );
    entryCount = stats.count;
    if (JSON.stringify(stats) === renderedStatsJson) return;
    const markers =
      stats.count === 0
        ? []
        : await Promise.all(
            (spec.tiers ?? []).map(async (tier) => ({
              tier,
              name: tier.name,
              kind: getTierClass(tier.name),
              score: tier.score ?? (await findTierCutoff(tier, stats, context)),
            })),
          );
    renderedStatsJson = JSON.stringify(stats);
    setChildren(
      element,
      stats.count > 0 && [
        renderCard(
          "Score distribution",
          renderHistogram(stats, markers, decimals),
          renderStatList(
            stats.percentiles
              .filter(({ percent }) => [10, 50, 90].includes(percent))
              .map(({ percent, score }) => [percent === 50 ? "Median" : `${percent}th pct.`, formatNumber(score, decimals)]),
          ),
        ),
        markers.length > 0 &&
          renderCard(
            "Tiers",
            h(
              "ul",
              { class: "tiers" },
              markers.map(({ tier, kind, score }) =>
                h(
                  "li",
                  {},
                  h("span", { class: `tag ${kind}` }, tier.name),
                  h("span", { class: "muted" }, describeTierRule(tier)),
                  h("b", {}, formatNumber(score, decimals)),
                ),
              ),
            ),
          ),
      ],
    );
  }
  await refreshCards();
  pollWhileVisible(3000, signal, refreshCards);
  return element;
}

/** @param {Api.Tier} tier */
const describeTierRule = ({ top, top_percent }) =>
  top ? `Top ${formatNumber(top)}` : top_percent ? `Top ${formatNumber(top_percent)}%` : "By score";

/**
 * Returns the score of the last entry in a rank-based tier.
 * @param {Api.Tier} tier
 * @param {Api.Stats} stats
 * @param {BoardContext} context
 */
async function findTierCutoff(tier, stats, { board, query, signal }) {
  const lastRank =
    tier.top ??
    Number(
      (BigInt(stats.count) * toBillionths(tier.top_percent ?? 0) + hundredPercentInBillionths - 1n) / hundredPercentInBillionths,
    );
  /** @param {number} offset @returns {Promise<Api.Entry | undefined>} */
  const getEntryAt = async (offset) =>
    (
      await getJson(
        buildBoardPath(board.name, "entries"),
        { period: stats.period.id, scope: query.scope, offset, limit: 1 },
        signal,
      )
    ).entries[0];
  let low = Math.min(lastRank, stats.count) - 1;
  // With dense ranks, lastRank can be at any later offset, so binary search for it.
  for (let high = board.spec.ranks === "dense" ? stats.count - 1 : low; low < high;) {
    const middle = Math.ceil((low + high) / 2);
    if (((await getEntryAt(middle))?.rank ?? Infinity) <= lastRank) low = middle;
    else high = middle - 1;
  }
  return (await getEntryAt(low))?.score ?? stats.min;
}
