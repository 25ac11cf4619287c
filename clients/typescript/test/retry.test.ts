import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Laurel } from "../src/index.js";
import {
  createBoard,
  dropResponse,
  formatScores,
  forwardRequest,
  laurel,
  type ProxyAction,
  server,
  startProxy,
  stubProblem,
  stubResponse,
} from "./helpers.js";

const ada = { member: "ada", score: 5 };
const kit = { member: "kit", score: 3 };
const unavailable = stubProblem(503, "unavailable");
/** Exceeds the maximum retryForMs, so the client makes no further attempt. */
const retryAfterOneHour = { "Retry-After": "3600" };

const truncateResponse: ProxyAction = async (response, forward) => {
  const body = await text(await forward());
  response.write(body.slice(0, 10), () => response.destroy());
};

test("a submit whose responses are lost is applied once", async (t) => {
  const board = await createBoard({ op: "add" });
  const { client, requests } = await startProxy(t, [
    dropResponse,
    truncateResponse,
    stubResponse(502),
    unavailable,
    forwardRequest,
  ]);
  assert.equal((await client.board(board.name).submit(ada)).status, "duplicate");
  assert.deepEqual([requests.length, new Set(requests.map(({ headers }) => headers["idempotency-key"])).size], [5, 1]);
  assert.equal((await client.board(board.name).submit(ada)).entry?.score, "10");
});

test("a batch whose response is lost is applied once", async (t) => {
  const board = await createBoard({ op: "add" });
  const { client } = await startProxy(t, [dropResponse, forwardRequest]);
  const outcomes = await client.board(board.name).submitBatch([ada, kit, ada]);
  assert.deepEqual(outcomes, Array(3).fill({ status: "duplicate" }));
  assert.equal(formatScores(await board.top(5)), "ada=10 kit=3");
});

test("a failure after an attempt that may have been applied is outcome_unknown", async (t) => {
  const { name } = await createBoard();
  const cases: [string, ProxyAction[]][] = [
    ["outcome_unknown", [dropResponse, stubProblem(503, "unavailable", retryAfterOneHour)]],
    ["outcome_unknown", [truncateResponse, stubProblem(429, "rate_limited", retryAfterOneHour)]],
    ["outcome_unknown", [dropResponse, stubProblem(401, "unauthorized")]],
    ["outcome_unknown", [stubResponse(504, retryAfterOneHour)]],
    ["outcome_unknown", [stubProblem(500, "internal")]],
    ["outcome_unknown", [stubResponse(200, {}, "<html>")]],
    ["unavailable", [unavailable, stubProblem(503, "unavailable", retryAfterOneHour)]],
    ["rate_limited", [stubResponse(429, { "Retry-After": new Date(Date.now() + 3_600_000).toUTCString() })]],
    ["unexpected_reply", [stubResponse(307, { Location: "/elsewhere" })]],
  ];
  for (const [code, actions] of cases) {
    const { client, requests } = await startProxy(t, [...actions, ...actions]);
    await assert.rejects(client.board(name).submit(ada), { code });
    await assert.rejects(client.board(name).submitBatch([ada]), { code });
    assert.equal(requests.length, 2 * actions.length);
  }
});

test("a refused connection is unavailable, unless an earlier response was lost", async (t) => {
  const { name } = await createBoard();
  const dropResponseAndClose: ProxyAction = async (response, forward) => {
    await dropResponse(response, forward);
    close();
  };
  const { client, close } = await startProxy(t, [dropResponseAndClose], { retryForMs: 100 });
  await assert.rejects(client.board(name).submit(ada), { code: "outcome_unknown" });
  await assert.rejects(client.board(name).submit(ada), { code: "unavailable" });
});

test("a caller-supplied idempotency key makes a later retry safe", async (t) => {
  const board = await createBoard({ op: "add" });
  const { client } = await startProxy(t, [dropResponse], { retryForMs: 0 });
  await assert.rejects(client.board(board.name).submit(ada, { idempotencyKey: "k" }), { code: "outcome_unknown" });
  assert.equal((await board.submit(ada, { idempotencyKey: "k" })).status, "duplicate");
});

test("reads are retried, and non-idempotent writes only while no attempt can have been applied", async (t) => {
  const board = await createBoard();
  await board.submit(ada);
  const { client, requests } = await startProxy(t, [dropResponse, forwardRequest, unavailable, dropResponse, forwardRequest]);
  assert.equal((await client.board(board.name).among(["ada"])).length, 1);
  await assert.rejects(client.board(board.name).remove("ada"), { code: "outcome_unknown" });
  assert.equal(requests.length, 4);
});

test("batch items with transient errors are retried unless that would reorder a member's submissions", async (t) => {
  const { name } = await createBoard();
  const unavailableItem = { status: "refused", code: "unavailable" };
  const appliedItem = { status: "applied" };
  const stubResults = (...items: object[]) => stubResponse(200, {}, JSON.stringify({ results: items }));
  async function submitAndFormatOutcomes(second: typeof ada, ...actions: ProxyAction[]) {
    const { client } = await startProxy(t, actions);
    return (await client.board(name).submitBatch([ada, second])).map(({ status, error }) => error?.code ?? status).join(" ");
  }
  assert.equal(
    await submitAndFormatOutcomes(
      kit,
      stubResults(unavailableItem, appliedItem),
      stubResults(appliedItem, { status: "duplicate" }),
    ),
    "applied applied",
  );
  assert.equal(
    await submitAndFormatOutcomes(ada, stubResults(unavailableItem, appliedItem), forwardRequest),
    "unavailable applied",
  );
  assert.equal(
    await submitAndFormatOutcomes(kit, stubResults(unavailableItem, appliedItem), stubResponse(502, retryAfterOneHour)),
    "outcome_unknown applied",
  );
});

test("a rate-limited player waits for Retry-After", async () => {
  const { name } = await createBoard();
  const { token } = await laurel.createToken({ member: "ada", boards: [name] });
  const statuses: number[] = [];
  const recordingFetch: typeof fetch = async (...request) => {
    const response = await fetch(...request);
    statuses.push(response.status);
    return response;
  };
  const player = new Laurel({ url: server.url, key: token, fetch: recordingFetch });
  while (!statuses.includes(429)) await player.board(name).top(1);
  assert.deepEqual(statuses.slice(statuses.indexOf(429)), [429, 200]);
});

test("an abort throws its reason, unless a write may have been applied", async (t) => {
  const { name } = await createBoard();
  const reason = new Error("aborted by the test");
  let controller = new AbortController();
  const { client, requests } = await startProxy(t, [() => controller.abort(reason)]);
  const board = client.board(name);
  await assert.rejects(board.top(1, { signal: controller.signal }), reason);
  await assert.rejects(board.submit(ada, { signal: controller.signal }), reason);
  assert.equal(requests.length, 1);
  controller = new AbortController();
  await assert.rejects(board.submit(ada, { signal: controller.signal }), { code: "outcome_unknown", cause: reason });
});
