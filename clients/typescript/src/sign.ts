import { createInvalidError } from "./errors.js";
import { toDecimal, toTimestamp } from "./scalars.js";
import type { Submission } from "./types.js";

const utf8Encoder = new TextEncoder();

/**
 * Returns the `fingerprint` of a submission to a board that accepts only signed submits. Its `expires` must be within
 * the board's `remember_ids`. Keep the secret on your server.
 */
export async function sign(
  secret: string,
  board: string,
  { member, score, values, scopes, id, time, expires }: Submission & Required<Pick<Submission, "id" | "expires">>,
): Promise<string> {
  if (!secret) throw createInvalidError("secret", "is missing; pass the board's guards.secret");
  if (!id) throw createInvalidError("id", "is missing, and a signed submit needs one so that it cannot be replayed");
  const columns = sortByUtf8Bytes(Object.keys(values ?? {})).map(
    (name) => `${name}=${toDecimal(values?.[name], `values.${name}`)}`,
  );
  const lines = [
    "laurel-submit-1",
    board,
    member,
    columns.length > 0 ? columns.join("\t") : toDecimal(score, "score"),
    sortByUtf8Bytes([...new Set(scopes)]).join("\t"),
    id,
    time ? toUnixTime(time, "time").microseconds : "",
    toUnixTime(expires, "expires").seconds,
  ];
  const key = await crypto.subtle.importKey("raw", utf8Encoder.encode(secret), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
  ]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, utf8Encoder.encode(`${lines.join("\n")}\n`))).toHex();
}

/** Sorts as the server does. The default sort compares UTF-16 code units, which orders emoji differently. */
function sortByUtf8Bytes(texts: string[]): string[] {
  return texts.toSorted((a, b) => (utf8Encoder.encode(a).toHex() < utf8Encoder.encode(b).toHex() ? -1 : 1));
}

function toUnixTime(time: string | Date, field: string): { seconds: number; microseconds: bigint } {
  const text = time instanceof Date ? toTimestamp(time, field) : time;
  const [, dateAndTime, fraction = "", zone] = /^(.{10}T.{8})(?:\.(\d+))?(Z|[+-]\d\d:\d\d)$/.exec(text) ?? [];
  const seconds = dateAndTime ? Date.parse(dateAndTime + zone) / 1000 : Number.NaN;
  if (Number.isNaN(seconds))
    throw createInvalidError(field, "is not a timestamp; pass a Date, or a string such as 2026-03-02T10:00:00Z");
  return { seconds, microseconds: BigInt(seconds) * 1_000_000n + BigInt(fraction.padEnd(6, "0").slice(0, 6)) };
}
