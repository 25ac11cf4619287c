import { buildBoardPath, catchMemberNotFound, getJson } from "../core/api.js";
import { formatCount } from "../core/format.js";
import { subscribeToPage } from "../core/live.js";
import { buildBoardLink, getRankingQuery, navigateTo, reloadPage, replaceQuery } from "../core/router.js";
import { hasRole } from "../core/session.js";
import { createCountdown, renderEmptyState, renderError } from "../ui/components.js";
import { h, isolateText, setChildren } from "../ui/dom.js";
import { createSearchForm, renderButton, renderIconButton } from "../ui/forms.js";
import { createPeriodPicker, createScopePicker } from "../ui/pickers.js";
import { createStandingsTable } from "../ui/standings.js";
import { createDistributionCards } from "./distribution.js";

const limit = 25;

/** @param {BoardContext} context */
export async function renderRankingTab(context) {
  const { board, query, signal } = context;
  const ranking = getRankingQuery(query);
  const fetchPage = (/** @type {Query} */ pageQuery) => getJson(buildBoardPath(board.name, "entries"), pageQuery, signal);
  const topQuery = { ...ranking, limit, profiles: true };
  const requestedQuery = { ...topQuery, offset: query.offset, cursor: query.cursor, around: query.around };
  const requestedPage = await fetchPage(requestedQuery).catch(catchMemberNotFound);
  /** @type {Api.Page} */
  const initialPage = requestedPage ?? (await fetchPage(topQuery));

  const table = createStandingsTable({
    spec: board.spec,
    highlightedMember: query.around,
    buildMemberLink: (id) => buildBoardLink(board.name, "member", { id, ...ranking }),
  });
  const periodPicker = createPeriodPicker(context, initialPage.period);
  const countdown = createCountdown(signal, board.spec.closes);
  const pager = createPager(ranking);
  const [scopePicker, aside] = await Promise.all([
    createScopePicker(context, initialPage.period),
    createDistributionCards(context, initialPage.total),
  ]);
  const emptyState = renderEmptyRanking(context, Boolean(scopePicker));
  const notice = h(
    "div",
    { class: "messages" },
    !requestedPage &&
      h(
        "p",
        { class: "notice", role: "alert" },
        "“",
        isolateText(query.around),
        "” has no entry in this ranking. Look up the exact id, or try another period or scope.",
      ),
  );

  /** @param {Api.Page} page */
  function updatePage(page) {
    table.update(page.entries);
    periodPicker.update(page.period);
    countdown.update(page.period);
    pager.update(page);
    emptyState.hidden = page.total > 0;
    table.element.hidden = pager.element.hidden = page.total === 0;
  }
  updatePage(initialPage);

  return [
    h(
      "div",
      { class: "toolbar" },
      periodPicker.element,
      scopePicker,
      createSearchForm("Look up a member by id", { id: "member", value: query.around }, (around) =>
        replaceQuery({ ...ranking, around }),
      ),
    ),
    h(
      "div",
      { class: "split" },
      h(
        "section",
        { class: "card flush", "aria-label": "Ranking" },
        h(
          "header",
          { class: "card-bar" },
          createLiveToggle(context, requestedPage ? requestedQuery : topQuery, updatePage, notice),
          countdown.element,
        ),
        notice,
        table.element,
        emptyState,
        pager.element,
      ),
      aside,
    ),
  ];
}

/**
 * Creates the button that shows the state of the live stream, and pauses or resumes it.
 * @param {BoardContext} context
 * @param {Query} query
 * @param {(page: Api.Page) => void} onPage
 * @param {HTMLElement} notice
 */
function createLiveToggle({ board, signal }, query, onPage, notice) {
  let streamController = new AbortController();
  const element = renderButton(
    "",
    () => {
      if (streamController.signal.aborted) return startLiveUpdates();
      streamController.abort();
      setState("Paused");
    },
    { class: "live", title: "Pause or resume live updates" },
  );
  /** @param {string} state */
  function setState(state) {
    if (element.dataset.state !== state) setChildren(element, state).dataset.state = state;
  }
  function startLiveUpdates() {
    streamController = new AbortController();
    setState("Connecting");
    subscribeToPage(board.name, query, AbortSignal.any([signal, streamController.signal]), {
      onPage(page) {
        setState("Live");
        onPage(page);
      },
      onDisconnect: () => setState("Reconnecting"),
      onError(error) {
        streamController.abort();
        setState("Stopped");
        if (error.status === 401) reloadPage();
        else setChildren(notice, renderError(error));
      },
    });
  }
  startLiveUpdates();
  return element;
}

/**
 * Creates the ranking's pager. Previous and Next use cursors, so that no entry is skipped while ranks change; jumps use
 * offsets.
 * @param {Query} ranking
 */
function createPager(ranking) {
  /** @type {Api.Page} */
  let page;
  const goToPage = (/** @type {Query} */ pageQuery) => replaceQuery({ ...ranking, ...pageQuery });
  const goToPosition = (/** @type {number} */ position) =>
    goToPage({ offset: Math.max(0, Math.min(position - 1, page.total - limit)) });
  const firstButton = renderIconButton("first", "First page", () => goToPage({}), { id: "first" });
  const previousButton = renderIconButton("previous", "Previous page", () => goToPage({ cursor: page.prev }), { id: "previous" });
  const nextButton = renderIconButton("next", "Next page", () => goToPage({ cursor: page.next }), { id: "next" });
  const lastButton = renderIconButton("last", "Last page", () => goToPosition(page.total), { id: "last" });
  const total = h("span", { class: "muted" });
  const positionForm = createSearchForm(
    "Go to position",
    { id: "position", inputmode: "numeric", pattern: "[0-9,]+", required: true },
    (text) => goToPosition(Number(text.replaceAll(",", ""))),
  );
  return {
    element: h(
      "nav",
      { class: "card-bar pager", "aria-label": "Pages" },
      total,
      positionForm,
      h("div", { class: "row" }, firstButton, previousButton, nextButton, lastButton),
    ),
    update(/** @type {Api.Page} */ newPage) {
      page = newPage;
      setChildren(total, formatCount(page.total, "member"));
      previousButton.disabled = !page.prev;
      firstButton.disabled = !page.prev && page.entries.length > 0;
      nextButton.disabled = lastButton.disabled = !page.next;
    },
  };
}

/** @param {BoardContext} context @param {boolean} hasScopes */
function renderEmptyRanking({ board, query }, hasScopes) {
  const alternatives = [hasScopes && "scope", board.spec.periods.some((kind) => kind !== "all") && "period"]
    .filter(Boolean)
    .join(" or ");
  return renderEmptyState(
    query.ago ? "No scores here" : "No scores here yet",
    [
      query.ago ? "Nobody scored in this period." : "A score shows up the moment that it is submitted.",
      alternatives && ` You can also choose another ${alternatives} above.`,
    ],
    hasRole("admin") && renderButton("Import a file", () => navigateTo(buildBoardLink(board.name, "import"))),
  );
}
