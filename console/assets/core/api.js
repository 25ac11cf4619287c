import { parseExactJson } from "./numbers.js";

/** The server's base URL, which may include a reverse proxy's path prefix. */
export const serverRootUrl = new URL("../../", import.meta.url);

/** An error response from the server. Status 0 means that no response arrived. */
export class ApiError extends Error {
  /** @param {{status: number, code?: string, detail?: string, field?: string}} problem */
  constructor({ status, code = "", detail = `The server returned HTTP ${status}.`, field = "" }) {
    super(detail);
    this.status = status;
    this.code = code;
    this.field = field;
  }

  /** Whether a retry of the same request may succeed. */
  get isTransient() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

let apiKey = "";
let onUnauthorized = () => {};

/**
 * Sets the key that authenticates every request.
 * @param {string} credential
 * @param {() => void} unauthorizedHandler Called on each 401 response.
 */
export function setApiKey(credential, unauthorizedHandler = () => {}) {
  apiKey = credential;
  onUnauthorized = unauthorizedHandler;
}

/** Builds a path under /v1, escaping each segment. @param {string[]} segments */
export function buildApiPath(...segments) {
  if (segments.some((segment) => /^\.{0,2}$/.test(segment))) {
    throw new Error("A name cannot be empty, . or ..");
  }
  return "v1/" + segments.map(encodeURIComponent).join("/");
}

/** @param {string} board @param {string[]} segments */
export const buildBoardPath = (board, ...segments) => buildApiPath("boards", board, ...segments);

/** Builds a query string, omitting empty values. @param {Query} query */
export function buildQueryString(query) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter(Boolean)
      .map((value) => [name, String(value)]),
  );
  return pairs.length ? "?" + new URLSearchParams(pairs) : "";
}

/** @typedef {{query?: Query, body?: object | string, ifMatch?: string, signal?: AbortSignal}} RequestOptions A string or Blob body is sent unchanged. */

/**
 * Sends a request, and throws an ApiError unless the response is a 2xx.
 * @param {string} method
 * @param {string} path
 * @param {RequestOptions} options
 */
export async function sendRequest(method, path, { query = {}, body, ifMatch, signal } = {}) {
  const response = await fetch(new URL(path + buildQueryString(query), serverRootUrl), {
    method,
    signal,
    cache: "no-store",
    headers: { ...(apiKey && { Authorization: `Bearer ${apiKey}` }), ...(ifMatch && { "If-Match": ifMatch }) },
    body: typeof body === "string" || body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    signal?.throwIfAborted();
    const warning = method === "GET" ? "" : " The change may have been made, so check before you retry.";
    throw new ApiError({ status: 0, detail: `The server is not responding. Check that it is running.${warning}` });
  });
  if (response.ok) return response;
  if (response.status === 401) onUnauthorized();
  // A proxy's error page is not JSON.
  throw new ApiError({ ...(await response.json().catch(() => ({}))), status: response.status });
}

/** @param {string} method @param {string} path @param {RequestOptions} [options] @returns {Promise<any>} */
export async function requestJson(method, path, options) {
  const text = await (await sendRequest(method, path, options)).text();
  return text ? parseExactJson(text) : null;
}

/** @param {string} path @param {Query} [query] @param {AbortSignal} [signal] */
export const getJson = (path, query, signal) => requestJson("GET", path, { query, signal });

/**
 * Reads a resource with its ETag, for a later write with `ifMatch`.
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<{body: any, etag: string | undefined}>}
 */
export async function getJsonWithEtag(path, signal) {
  const response = await sendRequest("GET", path, { signal });
  return { body: parseExactJson(await response.text()), etag: response.headers.get("ETag") ?? undefined };
}

/** A `catch` handler that maps member_not_found (no entry or no profile) to null. @param {unknown} error */
export function catchMemberNotFound(error) {
  if (error instanceof ApiError && error.code === "member_not_found") return null;
  throw error;
}
