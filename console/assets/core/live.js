import { ApiError, buildBoardPath, sendRequest } from "./api.js";
import { parseExactJson } from "./numbers.js";
import { sleep } from "./timers.js";

/**
 * @typedef {object} LiveListener
 * @property {(page: Api.Page) => void} onPage
 * @property {() => void} onDisconnect The stream was interrupted, and will be reopened.
 * @property {(error: ApiError) => void} onError The stream failed permanently, and will not be reopened.
 */

/**
 * Subscribes to live updates of a ranking page until `signal` aborts. It uses fetch because EventSource cannot send an
 * Authorization header. A hidden tab closes its stream, because all tabs share the browser's limit of six HTTP/1.1
 * connections per server.
 * @param {string} board
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {LiveListener} listener
 */
export function subscribeToPage(board, query, signal, listener) {
  let visibilityController = new AbortController();
  const restartStream = () => {
    visibilityController.abort();
    visibilityController = new AbortController();
    if (!document.hidden) streamPages(board, query, AbortSignal.any([signal, visibilityController.signal]), listener);
  };
  document.addEventListener("visibilitychange", restartStream, { signal });
  restartStream();
}

/**
 * Reads the event stream, and reconnects with exponential backoff after each transient error.
 * @param {string} board
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {LiveListener} listener
 */
async function streamPages(board, query, signal, listener) {
  for (let failureCount = 0; !signal.aborted; failureCount++) {
    try {
      for await (const { type, data } of readEvents(await sendRequest("GET", buildBoardPath(board, "live"), { query, signal }))) {
        if (type === "end") throw new ApiError(parseExactJson(data));
        failureCount = 0;
        listener.onPage(parseExactJson(data));
      }
    } catch (error) {
      if (error instanceof ApiError && !error.isTransient) return listener.onError(error);
    }
    if (signal.aborted) return;
    listener.onDisconnect();
    await sleep(Math.min(500 * 2 ** failureCount, 10_000) * (0.5 + Math.random()), signal);
  }
}

/** Yields the server-sent events that have data. @param {Response} response */
async function* readEvents(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let incompleteBlock = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (incompleteBlock + chunk.value).split("\n\n");
    incompleteBlock = blocks.pop() ?? "";
    for (const block of blocks) {
      const getField = (/** @type {string} */ name) =>
        block
          .split("\n")
          .find((line) => line.startsWith(name))
          ?.slice(name.length)
          .trim();
      const data = getField("data:");
      if (data) yield { type: getField("event:"), data };
    }
  }
}
