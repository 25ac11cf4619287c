import { createUnavailableError, createUnexpectedResponseError, isTransient, parseProblem } from "./errors.js";
import { routes } from "./generated/routes.js";
import { type DecimalPaths, decodeJson } from "./json.js";
import { readLines } from "./lines.js";
import { type PreparedRequest, prepareRequest, type RequestParts } from "./request.js";
import { computeRetryDelay, Deadline, sleep } from "./timing.js";
import type { Transport } from "./transport.js";
import type { Page } from "./types.js";

/** Three of the server's heartbeat intervals. A stream that is idle for longer is treated as disconnected. */
const STREAM_IDLE_TIMEOUT_MS = 45_000;

/** Yields a page and each change to it, reconnecting after transient errors. */
export async function* subscribeToPage(
  transport: Transport,
  parts: RequestParts,
  signal: AbortSignal | undefined,
): AsyncGenerator<Page, void> {
  const request = prepareRequest(routes.getLive, parts);
  const firstPageDeadline = performance.now() + transport.retryForMs;
  let lastPageJson: string | undefined;
  for (let failureCount = 0; ; failureCount++) {
    signal?.throwIfAborted();
    try {
      for await (const pageJson of streamPages(transport, request, signal)) {
        signal?.throwIfAborted();
        failureCount = 0;
        request.headers["Last-Event-ID"] = "live";
        if (pageJson !== lastPageJson) yield decodeJson(pageJson, routes.getEntries.reply as DecimalPaths) as Page;
        lastPageJson = pageJson;
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (!isTransient(error)) throw error;
      const delayMs = computeRetryDelay(failureCount, error.retryAfterMs);
      if (lastPageJson === undefined && performance.now() + delayMs > firstPageDeadline) throw error;
      await sleep(delayMs, signal);
    }
  }
}

/** Opens one connection, yields the JSON of its pages, and throws the error that ended it. */
async function* streamPages(
  transport: Transport,
  request: PreparedRequest,
  signal: AbortSignal | undefined,
): AsyncGenerator<string, never> {
  const idleDeadline = new Deadline(signal);
  try {
    idleDeadline.start(STREAM_IDLE_TIMEOUT_MS);
    const { headers, body } = await transport.sendRequest({ request }, idleDeadline.signal);
    if (!body || !headers.get("Content-Type")?.startsWith("text/event-stream"))
      throw createUnexpectedResponseError("it is not an event stream");
    let event = new Map<string, string>();
    const onRead = { start: () => idleDeadline.start(STREAM_IDLE_TIMEOUT_MS), stop: () => idleDeadline.stop() };
    for await (const line of readLines(body, onRead)) {
      if (line !== "") {
        // A Laurel server sends each field of an event on one line.
        const colon = line.indexOf(":");
        event.set(line.slice(0, colon), line.slice(colon + 1).trim());
        continue;
      }
      const [name, data] = [event.get("event"), event.get("data")];
      event = new Map();
      if (name === "end") throw parseProblem(data ?? "") ?? createUnexpectedResponseError("its end event has no error code");
      if (!name && data) yield data;
    }
    throw createUnavailableError(new Error("the stream ended"));
  } finally {
    idleDeadline.close();
  }
}
