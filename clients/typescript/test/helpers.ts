import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { after, type TestContext } from "node:test";
import { type Config, Laurel, type Page, type Spec } from "../src/index.js";
import { startServer } from "../tools/server.js";

export const server = await startServer("--player-rate", "1:5");
after(server.stop);

export const laurel = new Laurel(server);

let boardCount = 0;
export const createBoard = (spec?: Spec) => laurel.ensureBoard(`board-${++boardCount}`, spec);

export const formatScores = (page: Pick<Page, "entries">) =>
  page.entries.map((entry) => `${entry.member}=${entry.score}`).join(" ");

export async function readNextPage(pages: AsyncGenerator<Page, void>): Promise<Page> {
  const { value } = await pages.next();
  assert.ok(value);
  return value;
}

/** How the fault-injecting proxy handles one request. */
export type ProxyAction = (response: ServerResponse, forward: () => Promise<IncomingMessage>) => unknown;

export const forwardRequest: ProxyAction = async (response, forward) => {
  const upstreamResponse = await forward();
  pipeline(upstreamResponse, response.writeHead(upstreamResponse.statusCode ?? 0, upstreamResponse.headers), () => {});
};

export const dropResponse: ProxyAction = async (response, forward) => {
  await text(await forward());
  response.destroy();
};

export const stubResponse =
  (status: number, headers: Record<string, string> = {}, body = ""): ProxyAction =>
  (response) =>
    response.writeHead(status, headers).end(body);

export const stubProblem = (status: number, code: string, headers: Record<string, string> = {}): ProxyAction =>
  stubResponse(
    status,
    { "Content-Type": "application/problem+json", ...headers },
    JSON.stringify({ status, code, detail: code }),
  );

/**
 * Starts a proxy in front of the server. It handles successive requests with `actions`, and then repeats the last
 * action.
 */
export async function startProxy(t: TestContext, actions: ProxyAction[], config: Partial<Config> = {}) {
  const requests: IncomingMessage[] = [];
  const proxy = createServer(async (incoming, response) => {
    const action = actions[Math.min(requests.push(incoming), actions.length) - 1];
    const body = await text(incoming);
    const { method, headers } = incoming;
    action?.(response, async () => {
      const [upstreamResponse] = await once(request(server.url + incoming.url, { method, headers }).end(body), "response");
      return upstreamResponse;
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const closeConnections = () => proxy.closeAllConnections();
  const close = () => {
    proxy.close();
    closeConnections();
  };
  t.after(close);
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return { client: new Laurel({ url, key: server.key, ...config }), requests, closeConnections, close };
}
