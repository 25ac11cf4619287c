import { formatCount, formatPeriod } from "../core/format.js";
import { formatNumber, toBillionths } from "../core/numbers.js";
import { h, setChildren, svg } from "./dom.js";

/** The approximate width of one digit in a label, in pixels. */
const digitWidth = 6.6;

/**
 * Creates an SVG that is redrawn for its container's width instead of scaled, so that its text size is constant.
 * @param {number} height
 * @param {string} label
 * @param {(width: number) => Child} drawContent
 */
function createResponsivePlot(height, label, drawContent) {
  const svgElement = svg("svg", { role: "img", "aria-label": label, width: "100%", height });
  const container = h("div", { class: "plot" }, svgElement);
  // The container has zero width until the rest of its page has loaded.
  new ResizeObserver(() => container.clientWidth > 0 && setChildren(svgElement, drawContent(container.clientWidth))).observe(
    container,
  );
  return container;
}

/** @param {number} getX @param {number} getY @param {string} anchor @param {string} content */
const renderText = (getX, getY, anchor, content) => svg("text", { x: getX, y: getY, "text-anchor": anchor }, content);

/** @typedef {{name: string, score: Api.ExactNumber, kind: string}} TierMarker */

/**
 * Renders the score histogram, with a marker at each tier's cutoff.
 * @param {Api.Stats} stats
 * @param {TierMarker[]} markers
 * @param {number} decimals
 */
export function renderHistogram(stats, markers, decimals) {
  const formatScore = (/** @type {Api.ExactNumber} */ score) => formatNumber(score, decimals);
  const minScore = toBillionths(stats.min);
  const range = Number(toBillionths(stats.max) - minScore);
  // Only the offset from minScore is converted to a double, so close scores above 2^53 remain distinct.
  const getRelativePosition = (/** @type {Api.ExactNumber} */ score) =>
    range ? Number(toBillionths(score) - minScore) / range : 0.5;
  const visibleMarkers = markers.filter(
    ({ score }) => toBillionths(score) >= minScore && toBillionths(score) <= toBillionths(stats.max),
  );
  const top = 18 + 16 * visibleMarkers.length;
  const bottom = top + 110;
  const maxCount = Math.max(...stats.histogram.map((bucket) => bucket.count));
  const label = [
    `${formatCount(stats.count, "score")} from ${formatScore(stats.min)} to ${formatScore(stats.max)}`,
    ...visibleMarkers.map((marker) => `${marker.name} starts at ${formatScore(marker.score)}`),
  ].join(". ");

  return createResponsivePlot(bottom + 22, label, (width) => {
    const barWidth = width / stats.histogram.length;
    // If each bar covers a single score, the scale runs between the centers of the outer bars.
    const inset = toBillionths(stats.histogram[0].max) === minScore ? barWidth / 2 : 0;
    return [
      svg("line", { class: "grid", x1: 0, x2: width, y1: top, y2: top }),
      renderText(0, top - 4, "start", formatCount(maxCount, "entry", "entries")),
      stats.histogram.map(({ min, max, count }, i) => {
        const height = count && Math.max(2, ((bottom - top) * count) / maxCount);
        return svg(
          "rect",
          { class: "bar", x: i * barWidth + 1, y: bottom - height, width: Math.max(1, barWidth - 2), height, rx: 2 },
          svg("title", {}, `${formatScore(min)} to ${formatScore(max)}: ${formatCount(count, "entry", "entries")}`),
        );
      }),
      svg("line", { class: "axis", x1: 0, x2: width, y1: bottom, y2: bottom }),
      visibleMarkers.map(({ name, score, kind }, i) => {
        const getX = inset + getRelativePosition(score) * (width - 2 * inset);
        const labelOnLeft = getX > width / 2;
        return svg(
          "g",
          { class: `marker ${kind}` },
          svg("line", { x1: getX, x2: getX, y1: 16 * i + 2, y2: bottom }),
          renderText(getX + (labelOnLeft ? -5 : 5), 16 * i + 11, labelOnLeft ? "end" : "start", `${name} ${formatScore(score)}`),
        );
      }),
      renderText(0, bottom + 16, "start", formatScore(stats.min)),
      renderText(width, bottom + 16, "end", formatScore(stats.max)),
    ];
  });
}

/**
 * Plots a member's rank in each period, with the best rank at the top.
 * @param {Api.Standing[]} history Oldest first.
 */
export function renderRankHistory(history) {
  const ranks = history.map((standing) => standing.rank);
  const bestRank = Math.min(...ranks);
  const worstRank = Math.max(...ranks);
  // Points are positioned by time, so a period without an entry leaves a gap.
  const startTimes = history.map(({ period }) => Date.parse(period.start ?? ""));
  const timeSpan = startTimes[startTimes.length - 1] - startTimes[0];
  const [top, bottom] = [16, 186];
  const getY = (/** @type {number} */ rank) =>
    top + (bottom - top) * (worstRank > bestRank ? (rank - bestRank) / (worstRank - bestRank) : 0.5);
  const label = `Rank in ${formatCount(history.length, "period")}: best ${formatNumber(bestRank)}, worst ${formatNumber(worstRank)}, latest ${formatNumber(ranks[ranks.length - 1])}`;

  return createResponsivePlot(bottom + 34, label, (width) => {
    const left = (formatNumber(worstRank).length + 1) * digitWidth + 12;
    const labelWidth = history[0].period.id.length * digitWidth + 12;
    const getX = (/** @type {number} */ i) =>
      left + labelWidth / 2 + (width - left - labelWidth) * (timeSpan ? (startTimes[i] - startTimes[0]) / timeSpan : 0.5);
    const labeledIndexes = history.reduceRight(
      (indexes, _, i) => (indexes.length === 0 || getX(indexes[0]) - getX(i) >= labelWidth ? [i, ...indexes] : indexes),
      /** @type {number[]} */ ([]),
    );
    return [
      [...new Set([bestRank, Math.round((bestRank + worstRank) / 2), worstRank])].map((rank) => [
        svg("line", { class: "grid", x1: left, x2: width, y1: getY(rank), y2: getY(rank) }),
        renderText(left - 8, getY(rank) + 4, "end", `#${formatNumber(rank)}`),
      ]),
      svg("polyline", { class: "series", points: ranks.map((rank, i) => `${getX(i)},${getY(rank)}`).join(" ") }),
      history.map(({ rank, score, period }, i) => [
        svg(
          "circle",
          { class: rank === bestRank ? "point best" : "point", cx: getX(i), cy: getY(rank), r: 5 },
          svg("title", {}, `${formatPeriod(period)}: rank ${formatNumber(rank)} with ${formatNumber(score)}`),
        ),
        labeledIndexes.includes(i) && renderText(getX(i), bottom + 28, "middle", formatPeriod(period)),
      ]),
    ];
  });
}
