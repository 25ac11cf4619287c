import { countDecimals, formatNumber, getColumnDecimals } from "../core/numbers.js";
import { renderRelativeTime } from "./components.js";
import { h, setChildren } from "./dom.js";
import { renderMemberLabel } from "./member-label.js";

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const zoneLabels = { promote: "Promotion", demote: "Demotion", stay: "" };

/**
 * @typedef {object} StandingsOptions
 * @property {Api.Spec} [spec] Supplies the columns and their decimal places.
 * @property {boolean} [compact] Omits the header and the value columns.
 * @property {(member: string) => string} [buildMemberLink] Renders members as links, and adds the time column.
 * @property {string} [highlightedMember]
 */

/** Returns the CSS class that colours a tier named gold, silver or bronze. @param {string} name */
export const getTierClass = (name) => (/^(gold|silver|bronze)$/i.test(name) ? name.toLowerCase() : "");

/**
 * Creates a table of entries. Each `update` animates the rows to their new positions.
 * @param {StandingsOptions} options
 */
export function createStandingsTable({ spec, compact, buildMemberLink, highlightedMember }) {
  // Without a formula or a scorer, the score is the first column.
  const columnNames = (!compact && spec?.columns?.map((column) => column.name)) || [];
  const [scoreName = "Score", ...valueColumns] = spec?.formula || spec?.scorer ? ["Score", ...columnNames] : columnNames;
  const body = h("tbody");
  const renderHeaderCell = (/** @type {string} */ text, /** @type {string} */ className) =>
    h("th", { scope: "col", class: className }, text);
  const element = h(
    "table",
    { class: "standings" },
    !compact &&
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          renderHeaderCell("Rank", "rank"),
          renderHeaderCell("Member", "member"),
          renderHeaderCell(scoreName, "score"),
          valueColumns.map((name) => renderHeaderCell(name, "value")),
          buildMemberLink && renderHeaderCell("Reached", "time"),
        ),
      ),
    body,
  );
  /** @type {Map<string, ReturnType<typeof createRow>>} */
  let rows = new Map();
  // Without a spec, scores are aligned to the most decimal places seen so far.
  let decimals = spec ? getColumnDecimals(spec) : 0;

  /** @param {Api.Entry} initialEntry */
  function createRow(initialEntry) {
    const [rankBadge, rankChange, memberLabel, tag] = [
      h("span", { class: "rank-badge" }),
      h("span", { "aria-hidden": "true" }),
      h("span"),
      h("span"),
    ];
    const [scoreCell, timeCell] = [h("td", { class: "score" }), h("td", { class: "time" })];
    const valueCells = valueColumns.map(() => h("td", { class: "value" }));
    const tr = h(
      "tr",
      { "data-member": initialEntry.member, "aria-current": initialEntry.member === highlightedMember && "true" },
      h("td", { class: "rank" }, rankBadge, rankChange),
      h("td", { class: "member" }, h("div", {}, memberLabel, tag)),
      scoreCell,
      valueCells,
      buildMemberLink && timeCell,
    );
    let previousEntry = initialEntry;

    /** @param {Api.Entry} entry */
    function updateRow(entry) {
      if (entry === initialEntry || JSON.stringify(entry.profile) !== JSON.stringify(previousEntry.profile))
        setChildren(memberLabel, renderMemberLabel(entry, buildMemberLink?.(entry.member)));
      setChildren(rankBadge, formatNumber(entry.rank));
      setChildren(scoreCell, formatNumber(entry.score, decimals));
      setChildren(timeCell, renderRelativeTime(entry.time));
      valueCells.forEach((cell, i) =>
        setChildren(
          cell,
          entry.values && formatNumber(entry.values[valueColumns[i]], spec && getColumnDecimals(spec, valueColumns[i])),
        ),
      );
      setChildren(tag, entry.zone ? zoneLabels[entry.zone] : entry.tier);
      tag.className = `tag ${entry.zone ?? getTierClass(entry.tier ?? "")}`;
      Object.assign(tr.dataset, { rank: entry.rank, zone: entry.zone ?? "" });
      if (entry.rank !== previousEntry.rank) {
        rankChange.className = entry.rank < previousEntry.rank ? "rank-change up" : "rank-change down";
        rankChange.animate({ opacity: [1, 1, 1, 0] }, 3000);
      }
      if (formatNumber(entry.score) !== formatNumber(previousEntry.score)) highlightRow(tr);
      previousEntry = entry;
    }
    return { tr, updateRow };
  }

  /** @param {Api.Entry[]} entries */
  function updateTable(entries) {
    // Measure while move animations are still running, so that a new animation starts from the row's visible position.
    const previousPositions = new Map(
      [...rows.values()].map(({ tr }) => [tr, { viewportTop: tr.getBoundingClientRect().top, layoutTop: tr.offsetTop }]),
    );
    const focusedElement = document.activeElement;
    const previousRows = rows;
    decimals = Math.max(decimals, ...entries.map((entry) => countDecimals(entry.score)));
    element.classList.toggle(
      "long-scores",
      entries.some((entry) => formatNumber(entry.score, decimals).length > 14),
    );
    rows = new Map(entries.map((entry) => [entry.member, previousRows.get(entry.member) ?? createRow(entry)]));
    for (const [member, { tr }] of previousRows) if (!rows.has(member)) tr.remove();
    [...rows.values()].forEach(({ tr, updateRow }, i) => {
      updateRow(entries[i]);
      if (body.children[i] !== tr) body.insertBefore(tr, body.children[i] ?? null);
    });
    if (focusedElement instanceof HTMLElement && body.contains(focusedElement)) focusedElement.focus({ preventScroll: true });
    if (previousPositions.size === 0) return;
    for (const { tr } of rows.values()) {
      const previous = previousPositions.get(tr);
      if (!previous) highlightRow(tr);
      else if (previous.layoutTop !== tr.offsetTop) animateRowMove(tr, previous.viewportTop);
    }
  }
  return { element, update: updateTable };
}

/** @param {HTMLElement} row */
function highlightRow(row) {
  if (!reducedMotion.matches) row.animate([{ backgroundColor: "#d9ae4e55", offset: 0 }], { duration: 1600, easing: "ease-out" });
}

/** @param {HTMLElement} row @param {number} previousTop The row's previous top edge, relative to the viewport. */
function animateRowMove(row, previousTop) {
  if (reducedMotion.matches) return;
  row
    .getAnimations()
    .find((animation) => animation.id === "row-move")
    ?.cancel();
  const distance = previousTop - row.getBoundingClientRect().top;
  row.animate(
    { transform: [`translateY(${distance}px)`, "none"] },
    { id: "row-move", duration: 550, easing: "cubic-bezier(.2, .8, .2, 1)" },
  );
}
