import type { components } from "./generated/openapi.js";

/** The server's error codes, and `unexpected_reply` for a response that a Laurel server never sends. */
export type Code = components["schemas"]["Problem"]["code"] | "unexpected_reply";

interface LaurelErrorOptions {
  field?: string;
  status?: number;
  retryAfterMs?: number;
  cause?: unknown;
}

/**
 * Any failure other than an abort. `unavailable` means that nothing was written; `outcome_unknown` means that the write
 * may have been applied.
 */
export class LaurelError extends Error {
  override readonly name = "LaurelError";
  readonly code: Code;
  /** The field or parameter that caused the error. */
  readonly field: string | undefined;
  /** The HTTP status, if the error came from a response. */
  readonly status: number | undefined;
  /** The response's Retry-After header, in milliseconds. */
  readonly retryAfterMs: number | undefined;

  constructor(code: Code, detail: string, { field, status, retryAfterMs, cause }: LaurelErrorOptions = {}) {
    super(detail, cause === undefined ? undefined : { cause });
    this.code = code;
    this.field = field;
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

export function createInvalidError(field: string, detail: string): LaurelError {
  return new LaurelError("invalid", `${field}: ${detail}`, { field });
}

export function createUnexpectedResponseError(reason: string): LaurelError {
  return new LaurelError("unexpected_reply", `the response is not from a Laurel server (${reason}); check the URL and any proxy`);
}

export function createUnavailableError(cause: unknown): LaurelError {
  return new LaurelError("unavailable", "the server did not respond", { cause });
}

export function toOutcomeUnknown(lastError: unknown): LaurelError {
  if (lastError instanceof LaurelError && lastError.code === "outcome_unknown") return lastError;
  const status = lastError instanceof LaurelError ? lastError.status : undefined;
  return new LaurelError("outcome_unknown", `the write may have been applied; the last attempt failed with: ${lastError}`, {
    status,
    cause: lastError,
  });
}

/** Reports whether a retry after `error` may succeed. */
export function isTransient(error: unknown): error is LaurelError {
  return error instanceof LaurelError && ["unavailable", "outcome_unknown", "rate_limited"].includes(error.code);
}

/** Parses an application/problem+json document. Returns undefined for any other text. */
export function parseProblem(text: string, retryAfterMs?: number): LaurelError | undefined {
  try {
    const { code, detail, field, status }: components["schemas"]["Problem"] = JSON.parse(text);
    return typeof code === "string" ? new LaurelError(code, detail, { field, status, retryAfterMs }) : undefined;
  } catch {
    return undefined;
  }
}

const codesByProxyStatus: Record<number, Code> = {
  413: "too_large",
  429: "rate_limited",
  502: "unavailable",
  503: "unavailable",
  504: "unavailable",
};

/** Converts a non-2xx response to an error. `maybeApplied` is true if the request may have taken effect anyway. */
export async function readErrorResponse(response: Response): Promise<{ error: LaurelError; maybeApplied: boolean }> {
  const { status, headers } = response;
  const retryAfterMs = parseRetryAfter(headers.get("Retry-After") ?? "");
  const text = await response.text().catch(() => "");
  const isProblem = headers.get("Content-Type")?.startsWith("application/problem+json");
  const problem = isProblem ? parseProblem(text, retryAfterMs) : undefined;
  const redirected = response.type === "opaqueredirect" || headers.has("Location");
  const { code, message } = createUnexpectedResponseError(redirected ? "a redirect" : `HTTP ${status}`);
  return {
    error: problem ?? new LaurelError(codesByProxyStatus[status] ?? code, message, { status, retryAfterMs }),
    // Among 5xx responses, only a problem document with the code "unavailable" guarantees that nothing was written.
    maybeApplied: status >= 500 && problem?.code !== "unavailable",
  };
}

function parseRetryAfter(header: string): number | undefined {
  const delayMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(delayMs) ? undefined : Math.max(delayMs, 0);
}
