// Client-side routing. The route is in the URL fragment, such as #/boards/arcade/member?id=ada, so the server serves a
// single HTML page.
import { buildQueryString } from "./api.js";

export function getCurrentRoute() {
  const [path, ...rest] = location.hash.replace(/^#\/?/, "").split("?");
  return { path, query: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}

/**
 * Builds the link to a board's tab. Board names need no escaping.
 * @param {string} board
 * @param {string} [tab]
 * @param {Query} [query]
 */
export const buildBoardLink = (board, tab = "", query = {}) => `#/boards/${board}${tab && "/" + tab}${buildQueryString(query)}`;

/** Extracts the query parameters that select a ranking. @param {Record<string, string>} query */
export const getRankingQuery = ({ period, at, ago, scope }) => ({ period, at, ago, scope });

/** Renders the current route again. */
export function reloadPage() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** @param {string} link */
export function navigateTo(link) {
  if (link === location.hash) reloadPage();
  else location.hash = link;
}

/** Navigates to the current path with a different query. @param {Query} query */
export const replaceQuery = (query) => navigateTo(`#/${getCurrentRoute().path}${buildQueryString(query)}`);
