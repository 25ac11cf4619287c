import assert from "node:assert/strict";
import { test } from "node:test";
import { Laurel, LaurelError } from "../src/index.js";
import { createBoard, formatScores, laurel, server } from "./helpers.js";

test("reads reflect submitted scores", async () => {
  const board = await createBoard({ op: "add", periods: ["all"] });
  await board.submitBatch([
    { member: "ada", score: 30, scopes: ["jp"] },
    { member: "kit", score: 20 },
    { member: "lin", score: 10, scopes: ["jp"] },
  ]);
  const result = await board.submit({ member: "lin", score: 15 }, { previousRank: true });
  assert.deepEqual([result.status, result.entry?.score, result.previous], ["applied", "25", { rank: 3, score: "10" }]);

  assert.equal(formatScores(await board.top(2)), "ada=30 lin=25");
  assert.equal(formatScores(await board.scope("jp").top(5)), "ada=30 lin=10");
  assert.equal(formatScores(await board.around("kit", 1)), "kit=20");
  assert.equal(formatScores({ entries: await board.among(["kit", "ada", "nobody"]) }), "ada=30 kit=20");
  const page = await board.page({ max: 25n, reverse: true, me: "ada" });
  assert.deepEqual([formatScores(page), page.me?.score], ["kit=20 lin=25", "30"]);
  assert.deepEqual(await board.rankOf(26), { rank: 2, total: 3 });
  const stats = await board.stats({ buckets: 1 });
  assert.deepEqual([stats.count, stats.min, stats.max, stats.histogram.length], [3, "20", "30", 1]);
  assert.equal((await board.rankings()).rankings.length, 2);
});

test("a view edits only its ranking, and a board edits all open rankings", async () => {
  const board = await createBoard();
  await board.submitBatch(["ada", "kit"].map((member) => ({ member, score: 1, scopes: ["jp"] })));
  await board.scope("").remove("ada");
  await board.remove("kit");
  await board.setData("ada", { car: "red" });
  assert.deepEqual([formatScores(await board.top(5)), formatScores(await board.scope("jp").top(5))], ["", "ada=1"]);
  assert.deepEqual((await board.scope("jp").member("ada")).data, { car: "red" });
});

test("at, period, ago and history read past periods", async () => {
  const board = await createBoard({ periods: ["year"] });
  const [time, later] = [new Date("2020-06-01"), new Date("2021-06-01")];
  await board.submit({ member: "ada", score: 7, time, backfill: true });
  const past = await board.at(time).top(1);
  assert.equal(formatScores(past), "ada=7");
  assert.equal(formatScores(await board.period(past.period.id).top(1)), "ada=7");
  assert.equal(formatScores(await board.period("year").at(later).ago(1).top(1)), "ada=7");
  assert.equal(formatScores({ entries: await board.at(later).history("ada", { periods: 3 }) }), "ada=7");
});

test("league returns the member's group", async () => {
  const league = { size: 5, promote: 1, demote: 1, divisions: ["bronze", "gold"] };
  const board = await createBoard({ league });
  await board.submit({ member: "ada", score: 3 });
  const group = await board.league("ada");
  assert.deepEqual([group.division, formatScores(group)], ["bronze", "ada=3"]);
});

test("all iterates across page boundaries", async () => {
  const board = await createBoard({ periods: ["year"], close_after: "never" });
  const time = new Date("2020-06-01");
  const members = Array.from({ length: 2100 }, (_, i) => `m${i}`);
  await laurel.submitBatch(members.map((member, i) => ({ board: board.name, member, score: -i, time })));
  const actualMembers = [];
  for await (const entry of board.at(time).all()) actualMembers.push(entry.member);
  assert.deepEqual(actualMembers, members);
});

test("member ids with special characters are escaped in paths and queries", async () => {
  const board = await createBoard();
  for (const member of ["a/b", "%2F", "/", "%2e%2e", "../..", "🏆", "a+b c", "?x=1&y#z", "a\\b", "$&", "{board}"]) {
    await board.submit({ member, score: 1 });
    await laurel.setProfile(member, { name: member });
    assert.deepEqual(await laurel.profile(member), { name: member });
    assert.deepEqual((await board.withProfiles().member(member)).profile, { name: member });
    assert.equal(formatScores(await board.around(member, 1)), `${member}=1`);
    await board.remove(member);
    await assert.rejects(board.member(member), { code: "member_not_found", status: 404 });
  }
});

test("input that would identify a different route or member is rejected before sending", async () => {
  const board = await createBoard();
  for (const member of ["", ".", "..", "\ud83c"]) {
    await assert.rejects(board.remove(member), { code: "invalid", field: "member", status: undefined });
  }
  await assert.rejects(board.around("\ud83c", 1), { code: "invalid", field: "around" });
  await assert.rejects(board.submit({ member: "ada", score: 1, time: new Date("soon") }), { code: "invalid", field: "time" });
});

test("board operations fail with the server's error code", async () => {
  const board = await laurel.putBoard("laps", { order: "asc" });
  assert.equal((await board.info()).spec.order, "asc");
  assert.ok((await laurel.boards()).some(({ name }) => name === "laps"));
  await assert.rejects(laurel.ensureBoard("laps"), { code: "spec_conflict", status: 409 });
  await assert.rejects(board.submit({ member: "ada" }), { code: "invalid", field: "score", status: 422, message: /missing/ });
  await laurel.deleteBoard("laps");
  await assert.rejects(board.top(1), (error) => error instanceof LaurelError && error.code === "board_not_found");
});

test("an invalid config is rejected with the field name", () => {
  assert.throws(() => new Laurel({ url: "localhost:7700" }), { field: "url" });
  assert.throws(() => new Laurel({ url: `${server.url}?key=1` }), { field: "url" });
  assert.throws(() => new Laurel({ ...server, key: "two\nlines" }), { field: "key" });
  assert.throws(() => new Laurel({ ...server, retryForMs: 600_000 }), { field: "retryForMs" });
});

test("a player token submits only for its member, and a public board needs no key", async () => {
  const board = await createBoard({ public: true, guards: { players: true } });
  const { token } = await laurel.createToken({ member: "ada", boards: [board.name] });
  const player = new Laurel({ url: server.url, key: token });
  assert.equal((await player.me()).member, "ada");
  await player.board(board.name).submit({ member: "ada", score: 1 });
  await assert.rejects(player.board(board.name).submit({ member: "kit", score: 1 }), { code: "forbidden" });
  assert.equal(formatScores(await new Laurel({ url: server.url }).board(board.name).top(1)), "ada=1");
  await laurel.revokeTokens();
  await assert.rejects(player.me(), { code: "unauthorized" });
});

test("call and raw invoke routes that have no method", async () => {
  const board = await createBoard({ guards: { max: 100 } });
  const path = { board: board.name };
  await board.submit({ member: "ada", score: 2n ** 62n });
  const { reviews } = await laurel.call("listReviews", { path, query: { limit: 1 } });
  assert.equal(reviews[0]?.submit.score, "4611686018427387904");
  assert.equal(await laurel.call("ban", { path: { ...path, member: "ada" } }), undefined);

  const body = new Blob(["member,score,a,b\nkit,5,x,y\n"]);
  assert.equal((await laurel.call("importFile", { path, query: { ignore: ["a", "b"] }, body })).applied, 1);
  assert.match(await (await laurel.raw("exportFile", { path, query: { format: "csv" } })).text(), /kit,5/);

  // @ts-expect-error: the path is required
  await assert.rejects(laurel.call("getBoard", {}), { field: "board" });
  // @ts-expect-error: the route has no such parameter
  await assert.rejects(laurel.call("listBans", { path, query: { offset: 1 } }), { field: "offset" });
  // @ts-expect-error: there is no such role
  await assert.rejects(laurel.call("createKey", { body: { role: "owner" } }), { field: "role" });
  // @ts-expect-error: the response is a file
  await assert.rejects(laurel.call("exportFile", { path }), { field: "operation" });
});
