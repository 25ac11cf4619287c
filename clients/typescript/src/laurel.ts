import { type Outcome, submitBatch } from "./batch.js";
import { Board } from "./board.js";
import type { Input } from "./scalars.js";
import { type Config, Transport } from "./transport.js";
import type {
  Abortable,
  BoardInfo,
  BoardSubmission,
  CallOptions,
  Data,
  JsonOperation,
  Operation,
  RawOptions,
  Reply,
  Schemas,
  Spec,
  SubmitOptions,
} from "./types.js";

/** The client of one server. It holds no resources that need closing. */
export class Laurel {
  readonly #transport: Transport;

  constructor(config: Config) {
    this.#transport = new Transport(config);
  }

  /**
   * Returns a handle without contacting the server. If the board does not exist, its methods fail with
   * `board_not_found`.
   */
  board(name: string): Board {
    return new Board(this.#transport, name);
  }

  async boards({ signal }: Abortable = {}): Promise<BoardInfo[]> {
    return (await this.call("listBoards", { signal })).boards;
  }

  /** Creates a board if it does not exist, and fails with `spec_conflict` if it exists with a different spec. */
  async ensureBoard(name: string, spec: Spec = {}, { signal }: Abortable = {}): Promise<Board> {
    await this.call("putBoard", { path: { board: name }, query: { ensure: true }, body: spec, signal });
    return this.board(name);
  }

  /** Creates a board or replaces its spec. A change that would delete or misstate entries needs `force`. */
  async putBoard(name: string, spec: Spec, { force, signal }: Abortable & { force?: boolean } = {}): Promise<Board> {
    await this.call("putBoard", { path: { board: name }, query: { force }, body: spec, signal });
    return this.board(name);
  }

  deleteBoard(name: string, { signal }: Abortable = {}): Promise<void> {
    return this.call("deleteBoard", { path: { board: name }, signal });
  }

  /** Like a board's `submitBatch`, but each submission names its board. */
  submitBatch(submissions: readonly BoardSubmission[], options: SubmitOptions = {}): Promise<Outcome[]> {
    return submitBatch(this.#transport, { route: "submitToBoards" }, submissions, options);
  }

  /** Reads a profile, or fails with `member_not_found`. */
  profile(member: string, { signal }: Abortable = {}): Promise<Data> {
    return this.call("getProfile", { path: { member }, signal });
  }

  async setProfile(member: string, profile: Data, { signal }: Abortable = {}): Promise<void> {
    await this.call("setProfile", { path: { member }, body: profile, signal });
  }

  /** Creates a player token, which a browser or a game can use as its `key`. */
  createToken(spec: Input<Schemas["TokenSpec"]>, { signal }: Abortable = {}): Promise<Schemas["Token"]> {
    return this.call("createToken", { body: spec, signal });
  }

  /** Revokes every token that this key has created. */
  revokeTokens({ signal }: Abortable = {}): Promise<void> {
    return this.call("revokeTokens", { signal });
  }

  /** Returns the identity and permissions of this key or token. */
  me({ signal }: Abortable = {}): Promise<Schemas["Caller"]> {
    return this.call("getCaller", { signal });
  }

  /**
   * Calls a route by its operation id in /openapi.json, with the same number handling, retries and errors as the other
   * methods.
   */
  call<Id extends JsonOperation>(id: Id, options: CallOptions<Id>): Promise<Reply<Id>> {
    return this.#transport.call(id, options);
  }

  /** Like `call`, but returns the unread 2xx response. Use it for exports, backups, metrics and `progress`. */
  raw<Id extends Operation>(id: Id, options: RawOptions<Id>): Promise<Response> {
    return this.#transport.raw(id, options);
  }
}
