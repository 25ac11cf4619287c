import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import {
  createBoard,
  formatScores,
  forwardRequest,
  laurel,
  type ProxyAction,
  readNextPage,
  startProxy,
  stubResponse,
} from "./helpers.js";

test("live yields each change, and reconnects without yielding a duplicate page", async (t) => {
  const board = await createBoard();
  const forwardThenSubmit: ProxyAction = async (response, forward) => {
    await forwardRequest(response, forward);
    await board.submit({ member: "kit", score: 2 });
  };
  const { client, closeConnections, requests } = await startProxy(t, [forwardRequest, stubResponse(502), forwardThenSubmit]);
  const pages = client.board(board.name).live({ limit: 2 });
  assert.equal(formatScores(await readNextPage(pages)), "");
  await board.submit({ member: "🏆", score: 2n ** 53n + 1n });
  assert.equal(formatScores(await readNextPage(pages)), "🏆=9007199254740993");
  closeConnections();
  assert.equal(formatScores(await readNextPage(pages)), "🏆=9007199254740993 kit=2");
  assert.deepEqual(
    requests.map(({ headers }) => headers["last-event-id"]),
    [undefined, "live", "live"],
  );
  const socketClosed = new Promise((resolve) => requests[2]?.socket.once("close", resolve));
  await pages.return();
  await socketClosed;
});

test("live reassembles a page that arrives one byte at a time", async (t) => {
  const board = await createBoard();
  await board.submit({ member: "🏆\u2028", score: 1 });
  const forwardByteByByte: ProxyAction = async (response, forward) => {
    const upstreamResponse = await forward();
    response.writeHead(200, upstreamResponse.headers);
    upstreamResponse.on("data", (chunk: Buffer) => {
      for (const byte of chunk) response.write(Buffer.of(byte));
    });
    await once(response, "close");
    upstreamResponse.destroy();
  };
  const { client } = await startProxy(t, [forwardByteByByte]);
  const pages = client.board(board.name).live();
  assert.equal(formatScores(await readNextPage(pages)), "🏆\u2028=1");
  await pages.return();
});

test("live ends on an abort or a permanent error", async (t) => {
  const board = await createBoard();
  const controller = new AbortController();
  const [aborted, deleted] = [board.live({}, { signal: controller.signal }), board.live()];
  await Promise.all([readNextPage(aborted), readNextPage(deleted)]);
  const pendingPage = aborted.next();
  controller.abort();
  await assert.rejects(pendingPage, { name: "AbortError" });
  await laurel.deleteBoard(board.name);
  await assert.rejects(deleted.next(), { code: "board_not_found", status: 404 });
  await assert.rejects(board.live().next(), { code: "board_not_found" });

  const { client } = await startProxy(t, [stubResponse(502), stubResponse(200)], { retryForMs: 0 });
  await assert.rejects(client.board(board.name).live().next(), { code: "unavailable" });
  await assert.rejects(client.board(board.name).live().next(), { code: "unexpected_reply" });
});
