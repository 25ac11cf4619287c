import { createInvalidError } from "./errors.js";
import { type DecimalPaths, encodeJson, stringifyDecimals } from "./json.js";
import { toTimestamp } from "./scalars.js";

/** The run-time description of a route. tools/generate.js derives it from /openapi.json. */
export interface Route {
  method: string;
  path: string;
  query?: DecimalPaths;
  body?: DecimalPaths | "file";
  reply?: DecimalPaths | "file";
  /** The route accepts an Idempotency-Key. */
  submit?: true;
  /** The route is a long-running operation, which may take hours. */
  long?: true;
}

export interface RequestParts {
  path?: Record<string, unknown>;
  query?: object;
  body?: unknown;
  idempotencyKey?: string;
}

/** A request that can be sent more than once. */
export interface PreparedRequest {
  method: string;
  target: string;
  headers: Record<string, string>;
  body?: RequestInit["body"];
}

export function prepareRequest(route: Route, { path = {}, query = {}, body, idempotencyKey }: RequestParts): PreparedRequest {
  const target = route.path.replace(/\{(\w+)\}/g, (_, name: string) => encodePathSegment(path[name], name));
  const request: PreparedRequest = { method: route.method, target: target + buildQueryString(query, route.query), headers: {} };
  if (route.body === "file") {
    request.body = body as BodyInit;
  } else if (route.body && body !== undefined) {
    request.body = encodeJson(body, route.body);
    request.headers["Content-Type"] = "application/json";
  }
  if (route.submit)
    request.headers["Idempotency-Key"] = validateHeaderValue(idempotencyKey ?? generateIdempotencyKey(), "idempotencyKey");
  return request;
}

function encodePathSegment(value: unknown, field: string): string {
  if (typeof value !== "string" || value === "") throw createInvalidError(field, "is missing; specify a non-empty string");
  // fetch normalizes these dot segments even if they are percent-encoded, so the request would reach a different route.
  if (value === "." || value === "..") throw createInvalidError(field, `cannot be "${value}"; use another name`);
  return percentEncode(value, field);
}

function buildQueryString(query: object, decimalPaths: DecimalPaths = []): string {
  const pairs = Object.entries(stringifyDecimals(query, decimalPaths) as object).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => value !== undefined && value !== null)
      .map((value) => `${name}=${percentEncode(value instanceof Date ? toTimestamp(value, name) : String(value), name)}`),
  );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

/** Rejects a lone surrogate. URLSearchParams would replace it with U+FFFD, and so identify a different member. */
function percentEncode(text: string, field: string): string {
  if (!text.isWellFormed())
    throw createInvalidError(field, "contains a lone surrogate; truncate text only at code point boundaries");
  return encodeURIComponent(text);
}

/**
 * Validates a header value before fetch does, because fetch's error would quote a secret and look like a network
 * failure.
 */
export function validateHeaderValue(text: string, field: string): string {
  if (!/^[!-~]+$/.test(text)) throw createInvalidError(field, "must be printable ASCII without spaces");
  return text;
}

/** Unlike randomUUID, this also works on a page served over plain HTTP. */
function generateIdempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
