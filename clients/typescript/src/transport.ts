import { createInvalidError, createUnavailableError, isTransient, readErrorResponse, toOutcomeUnknown } from "./errors.js";
import type { operations } from "./generated/openapi.js";
import { routes } from "./generated/routes.js";
import { decodeJson } from "./json.js";
import { type PreparedRequest, prepareRequest, type RequestParts, validateHeaderValue } from "./request.js";
import { computeRetryDelay, Deadline, sleep } from "./timing.js";
import type { Abortable, CallOptions, JsonOperation, Reply } from "./types.js";

// The server retains an Idempotency-Key for ten minutes. The first attempt, the maximum retryForMs and the last attempt
// must together stay well below that.
const ATTEMPT_TIMEOUT_MS = 60_000;
const MAX_RETRY_FOR_MS = 300_000;

export interface Config {
  /** The server's URL, such as `http://127.0.0.1:7700`. */
  url: string | URL;
  /** A key or a player token. Public boards need none. */
  key?: string;
  /** How long to keep retrying after the first failure: 0 to 300,000. Defaults to 15,000. */
  retryForMs?: number;
  /** Defaults to the global fetch. It must not retry requests itself. */
  fetch?: typeof fetch;
}

/** One logical request, and the state that it accumulates over its attempts. */
export interface ApiCall<T> extends Abortable {
  request: PreparedRequest;
  /**
   * Determines when a retry is safe. A "write" is retried only while no attempt can have taken effect, because a second
   * application could overwrite another client's write.
   */
  kind: "read" | "write" | "submit";
  /** Disables the per-attempt timeout. */
  noTimeout?: boolean;
  /** Converts a 2xx response to the call's result. */
  handleResponse(response: Response): Promise<T>;
  /** Reports whether to retry even though a 2xx response arrived. */
  needsRetry?(): boolean;
  /** Set once an attempt may have taken effect without the client learning its result. */
  maybeApplied?: boolean;
}

export class Transport {
  readonly retryForMs: number;
  readonly #baseUrl: string;
  readonly #authHeaders: Record<string, string>;
  readonly #fetch: typeof fetch | undefined;

  constructor({ url, key, retryForMs = 15_000, fetch }: Config) {
    const baseUrl = URL.parse(url);
    if (!baseUrl || !/^https?:$/.test(baseUrl.protocol) || baseUrl.href !== baseUrl.origin + baseUrl.pathname) {
      throw createInvalidError("url", "use a URL such as http://127.0.0.1:7700, without a password or a query");
    }
    if (!(retryForMs >= 0 && retryForMs <= MAX_RETRY_FOR_MS))
      throw createInvalidError("retryForMs", `use a value from 0 to ${MAX_RETRY_FOR_MS}`);
    this.retryForMs = retryForMs;
    this.#baseUrl = baseUrl.href.replace(/\/$/, "");
    this.#authHeaders = key ? { Authorization: `Bearer ${validateHeaderValue(key.trim(), "key")}` } : {};
    this.#fetch = fetch;
  }

  call<Id extends JsonOperation>(id: Id, options: CallOptions<Id>): Promise<Reply<Id>> {
    const { reply } = routes[id];
    return this.#executeRoute(id, options, async (response) => {
      if (reply === "file") throw createInvalidError("operation", `${id} does not return JSON; use raw()`);
      return (reply && decodeJson(await readText(response), reply)) as Reply<Id>;
    });
  }

  raw(id: keyof operations, options: RequestParts & Abortable): Promise<Response> {
    return this.#executeRoute(id, options, async (response) => response);
  }

  async #executeRoute<T>(
    id: keyof operations,
    options: RequestParts & Abortable,
    handleResponse: ApiCall<T>["handleResponse"],
  ): Promise<T> {
    const route = routes[id];
    const isRead = route.method === "GET" || id === "getAmong";
    return this.executeCall({
      request: prepareRequest(route, options),
      kind: route.submit ? "submit" : isRead ? "read" : "write",
      noTimeout: route.long || route.body === "file" || route.reply === "file",
      signal: options.signal,
      handleResponse,
    });
  }

  /** Sends `call`, and retries it while that is safe and may succeed. */
  async executeCall<T>(call: ApiCall<T>): Promise<T> {
    const { signal } = call;
    signal?.throwIfAborted();
    // Date.now, unlike the monotonic clock, advances while the machine is suspended.
    const idempotencyDeadline = Date.now() + ATTEMPT_TIMEOUT_MS + MAX_RETRY_FOR_MS;
    let retryDeadline: number | undefined;
    async function waitForRetry(delayMs: number, retryForMs: number) {
      retryDeadline ??= performance.now() + retryForMs;
      if (performance.now() + delayMs > retryDeadline) return false;
      await sleep(delayMs, signal);
      return !signal?.aborted && Date.now() < idempotencyDeadline;
    }
    for (let failureCount = 0; ; failureCount++) {
      try {
        const result = await this.#attemptCall(call);
        if (!call.needsRetry?.() || !(await waitForRetry(computeRetryDelay(failureCount), this.retryForMs))) return result;
      } catch (error) {
        const canRetry = isTransient(error) && !(call.kind === "write" && call.maybeApplied);
        if (canRetry && (await waitForRetry(computeRetryDelay(failureCount, error.retryAfterMs), this.retryForMs))) continue;
        const finalError = signal?.aborted && isTransient(error) ? signal.reason : error;
        throw call.maybeApplied && call.kind !== "read" ? toOutcomeUnknown(finalError) : finalError;
      }
    }
  }

  async #attemptCall<T>(call: ApiCall<T>): Promise<T> {
    const deadline = new Deadline(call.signal);
    if (!call.noTimeout) deadline.start(ATTEMPT_TIMEOUT_MS);
    try {
      const response = await this.sendRequest(call, deadline.signal);
      return await call.handleResponse(response).catch((error) => {
        call.maybeApplied = true;
        throw error;
      });
    } finally {
      deadline.stop();
    }
  }

  /** Sends a request once, and throws unless the response is a 2xx. */
  async sendRequest(call: Pick<ApiCall<unknown>, "request" | "maybeApplied">, signal: AbortSignal): Promise<Response> {
    const { method, target, headers, body } = call.request;
    const init: RequestInit = { method, headers: { ...headers, ...this.#authHeaders }, body, signal, redirect: "manual" };
    const response = await (this.#fetch ?? fetch)(this.#baseUrl + target, init).catch((error) => {
      call.maybeApplied ||= !isConnectFailure(error);
      throw createUnavailableError(error);
    });
    if (response.ok) return response;
    const { error, maybeApplied } = await readErrorResponse(response);
    call.maybeApplied ||= maybeApplied;
    throw error;
  }
}

export function readText(response: Response): Promise<string> {
  return response.text().catch((error) => Promise.reject(createUnavailableError(error)));
}

/**
 * Reports whether `error` proves that no connection was made. Node.js identifies the failed system call. Browsers do
 * not, so there any failed attempt may have been applied.
 */
function isConnectFailure(error: unknown): boolean {
  if (error instanceof AggregateError) return error.errors.every(isConnectFailure);
  const { syscall, code, cause } = Object(error);
  if (syscall === "connect" || syscall === "getaddrinfo" || code === "UND_ERR_CONNECT_TIMEOUT") return true;
  return cause !== undefined && isConnectFailure(cause);
}
