import { routes } from "./generated/routes.js";
import { type DecimalPaths, decodeJson } from "./json.js";
import { readLines } from "./lines.js";
import { subscribeToPage } from "./live.js";
import type { Transport } from "./transport.js";
import type {
  Abortable,
  Data,
  Entry,
  Friend,
  GroupPage,
  Page,
  PageQuery,
  RankingQuery,
  Schemas,
  Standing,
  Stats,
} from "./types.js";

/** Reads one ranking of a board. The methods that select a different ranking return a copy. */
export class View {
  protected readonly transport: Transport;
  protected readonly path: { board: string };
  readonly #ranking: RankingQuery;
  readonly #profiles: true | undefined;

  constructor(transport: Transport, board: string, ranking: RankingQuery = {}, profiles?: true) {
    this.transport = transport;
    this.path = { board };
    this.#ranking = ranking;
    this.#profiles = profiles;
  }

  #withRanking(overrides: RankingQuery, profiles = this.#profiles): View {
    return new View(this.transport, this.path.board, { ...this.#ranking, ...overrides }, profiles);
  }

  /** The parameters of a call that reads entries. */
  get #entriesQuery() {
    return { ...this.#ranking, profiles: this.#profiles };
  }

  /**
   * The parameters of an edit. They always set `scope`, because an edit that selects no ranking applies to all open
   * rankings.
   */
  protected get editQuery(): RankingQuery {
    return { ...this.#ranking, scope: this.#ranking.scope ?? "" };
  }

  /** Selects a period by its id, such as "2026-W10", or the current period of a kind, such as "week". */
  period(idOrKind: string): View {
    return this.#withRanking({ period: idOrKind });
  }

  /** Selects the period of the view's kind that contains `time`. */
  at(time: Date | string): View {
    return this.#withRanking({ at: time });
  }

  /** Selects the period that is `periods` periods earlier. */
  ago(periods: number): View {
    return this.#withRanking({ ago: periods });
  }

  /** Selects a scope. An empty scope selects the overall ranking. */
  scope(scope: string): View {
    return this.#withRanking({ scope: scope || undefined });
  }

  /** Makes reads include each entry's profile. */
  withProfiles(): View {
    return this.#withRanking({}, true);
  }

  top(limit: number, options?: Abortable): Promise<Page> {
    return this.page({ limit }, options);
  }

  /** Reads `limit` entries centered on `member`, or fails with `member_not_found`. */
  around(member: string, limit: number, options?: Abortable): Promise<Page> {
    return this.page({ around: member, limit }, options);
  }

  page(query: PageQuery = {}, { signal }: Abortable = {}): Promise<Page> {
    return this.transport.call("getEntries", { path: this.path, query: { ...this.#entriesQuery, ...query }, signal });
  }

  /** Iterates over every entry in rank order. Each member is yielded once, even while scores change. */
  async *all({ signal }: Abortable = {}): AsyncGenerator<Entry, void> {
    const { body } = await this.transport.raw("getAllEntries", { path: this.path, query: this.#entriesQuery, signal });
    if (!body) return;
    for await (const line of readLines(body)) {
      signal?.throwIfAborted();
      yield decodeJson(line, routes.getMember.reply as DecimalPaths) as Entry;
    }
  }

  /**
   * Yields a page immediately and then whenever it changes. After the first page, it reconnects indefinitely. It throws
   * the signal's reason, or a permanent error. If the loop body is slow, pages arrive late.
   */
  live(query: PageQuery = {}, { signal }: Abortable = {}): AsyncGenerator<Page, void> {
    return subscribeToPage(this.transport, { path: this.path, query: { ...this.#entriesQuery, ...query } }, signal);
  }

  /** Reads a member's standing, or fails with `member_not_found`. */
  member(member: string, { signal }: Abortable = {}): Promise<Standing> {
    return this.transport.call("getMember", { path: { ...this.path, member }, query: this.#entriesQuery, signal });
  }

  /**
   * Returns the entries of `members`, such as friends, in rank order and without duplicates. Omits members that have no
   * entry.
   */
  async among(members: readonly string[], { signal }: Abortable = {}): Promise<Friend[]> {
    return (await this.transport.call("getAmong", { path: this.path, query: this.#entriesQuery, body: { members }, signal }))
      .entries;
  }

  /** Returns the rank that a new member with `score` would have now. */
  rankOf(score: string | number | bigint, { signal }: Abortable = {}): Promise<Schemas["Prospect"]> {
    return this.transport.call("getRank", { path: this.path, query: { ...this.#ranking, score }, signal });
  }

  /** Returns the entry count, percentiles and a histogram of at most `buckets` buckets: 1-200, by default 20. */
  stats({ buckets, signal }: { buckets?: number } & Abortable = {}): Promise<Stats> {
    return this.transport.call("getStats", { path: this.path, query: { ...this.#ranking, buckets }, signal });
  }

  /** Reads the league group of `member`. */
  league(member: string, { signal }: Abortable = {}): Promise<GroupPage> {
    return this.transport.call("getLeague", { path: { ...this.path, member }, query: this.#entriesQuery, signal });
  }

  /** Reads a member's standings in the `periods` periods that end with the view's period, newest first. */
  async history(member: string, { periods, signal }: { periods?: number } & Abortable = {}): Promise<Standing[]> {
    const query = { ...this.#ranking, periods };
    return (await this.transport.call("getHistory", { path: { ...this.path, member }, query, signal })).history;
  }

  /**
   * Removes `member` from a view's ranking, or from all of a board's open rankings. A missing member is not an error.
   */
  remove(member: string, { signal }: Abortable = {}): Promise<void> {
    return this.transport.call("removeMember", { path: { ...this.path, member }, query: this.editQuery, signal });
  }

  /** Replaces an entry's data in the same rankings that `remove` affects. Null removes the data. */
  async setData(member: string, data: Data | null, { signal }: Abortable = {}): Promise<void> {
    await this.transport.call("setData", { path: { ...this.path, member }, query: this.editQuery, body: { data }, signal });
  }
}
