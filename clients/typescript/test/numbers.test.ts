import assert from "node:assert/strict";
import { test } from "node:test";
import { sign } from "../src/index.js";
import { createBoard, formatScores } from "./helpers.js";

test("scores are exact strings at any magnitude", async () => {
  const board = await createBoard();
  await board.submit({ member: "max", score: 2n ** 63n - 1n });
  await board.submit({ member: "odd", score: "9007199254740993" });
  await board.submit({ member: "one", score: 1 });
  assert.equal(formatScores(await board.top(3)), "max=9223372036854775807 odd=9007199254740993 one=1");
  assert.equal((await board.member("one")).score, "1");
  assert.equal(formatScores(await board.page({ min: 9007199254740993n, max: "9007199254740993" })), "odd=9007199254740993");
});

test("values and specs are exact, and data is ordinary JSON", async () => {
  const board = await createBoard({
    decimals: 9,
    columns: [{ name: "data" }, { name: "time" }],
    guards: { column: "data", max: "9007199254.740993001" },
  });
  const data = { score: 1.5, values: { a: 2 }, entry: { score: 3 }, text: 'say "12" \\', big: 1e21 };
  const { entry } = await board.submit({ member: '"7', values: { data: "9007199254.740993001", time: 1e-7 }, data });
  assert.deepEqual(entry?.values, { data: "9007199254.740993001", time: "0.0000001" });
  assert.deepEqual([entry?.member, entry?.data], ['"7', data]);
  assert.equal((await board.info()).spec.guards?.max, "9007199254.740993001");
});

test("a number that may have been rounded is rejected", async () => {
  const board = await createBoard({ decimals: 2 });
  const expectClientSideError = (field: string) => ({ code: "invalid", field, status: undefined });
  for (const score of [2 ** 53, -(2 ** 53), 1e21, 2 ** 49 + 0.25, 0.1 + 0.2, Number.NaN, 1 / 0, "", ".", "1,5", "1e999999999"]) {
    await assert.rejects(board.submit({ member: "ada", score }), expectClientSideError("score"));
    await assert.rejects(board.submit({ member: "ada", values: { a: score } }), expectClientSideError("values.a"));
    await assert.rejects(board.rankOf(score), expectClientSideError("score"));
    await assert.rejects(createBoard({ tiers: [{ name: "gold", score }] }), expectClientSideError("tiers.0.score"));
  }
  assert.equal((await board.submit({ member: "ada", score: 19.99 })).entry?.score, "19.99");
});

test("an invalid batch item fails at its own index", async () => {
  const board = await createBoard();
  const outcomes = await board.submitBatch([
    { member: "ada", score: 2 ** 53 },
    { member: "kit", score: Number.MAX_SAFE_INTEGER },
    { member: "", score: 1 },
    { member: "lin", score: 1, data: { n: 1n } },
  ]);
  assert.deepEqual(
    outcomes.map(({ status, error }) => error?.field ?? status),
    ["score", "applied", "member", "body"],
  );
  assert.equal(formatScores(await board.top(5)), "kit=9007199254740991");
  assert.equal((await board.submitBatch([{ member: "ada", score: "x" }]))[0]?.error?.field, "score");
});

const secret = "0123456789abcdef";

test("sign returns the same fingerprint as the Go implementation", async () => {
  const submission = { member: "A", score: 5, id: "k", scopes: ["jp", "fr"], expires: "2026-03-02T10:05:00Z" };
  assert.equal(await sign(secret, "b", submission), "cce5e5f2afd146a1130a53ac545413e12bbe444b0d6b832923cbd14d1e1c89fa");
  await assert.rejects(sign(secret, "b", { ...submission, expires: "tomorrow" }), { field: "expires" });
});

test("the server accepts fingerprints from sign", async () => {
  const board = await createBoard({ decimals: 3, columns: [{ name: "b" }, { name: "a" }], guards: { signed: true, secret } });
  const numbers = { "+01.500": "1.5", "-0.0": "0", ".5": "0.5", "5.": "5", "12E2": "1200", "-25e-3": "-0.025", "1200e-2": "12" };
  const times = [undefined, new Date(), "2020-03-02T10:00:00.123456789+09:00", "2020-03-02T10:00:00.5Z"];
  for (const [i, [input, expected]] of Object.entries(numbers).entries()) {
    const submission = {
      member: `🏆${i}`,
      values: { b: input, a: 1n },
      scopes: ["🏆", "～", "jp", "jp"],
      id: "k",
      time: times[i % times.length],
      expires: new Date(Date.now() + 600_000),
    };
    const fingerprint = await sign(secret, board.name, submission);
    await assert.rejects(board.submit({ ...submission, id: "other", fingerprint }), { code: "guard", field: "fingerprint" });
    assert.equal((await board.submit({ ...submission, fingerprint })).entry?.values?.b, expected);
  }
});
