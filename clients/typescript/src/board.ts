import { type Outcome, submitBatch } from "./batch.js";
import type { Abortable, BoardInfo, Query, RankingQuery, Result, Schemas, Submission, SubmitOptions } from "./types.js";
import { View } from "./view.js";

/** Accepts submits. As a View, it reads the overall ranking of the board's first period kind. */
export class Board extends View {
  get name(): string {
    return this.path.board;
  }

  protected override get editQuery(): RankingQuery {
    return {};
  }

  info({ signal }: Abortable = {}): Promise<BoardInfo> {
    return this.transport.call("getBoard", { path: this.path, signal });
  }

  /**
   * Applies a submission atomically to all its open rankings, and resolves once the write is durable. If an earlier
   * attempt was applied and only its response was lost, the status is `duplicate`.
   */
  submit(submission: Submission, { previousRank, ...options }: { previousRank?: boolean } & SubmitOptions = {}): Promise<Result> {
    return this.transport.call("submit", {
      ...options,
      path: this.path,
      query: { previous_rank: previousRank },
      body: submission,
    });
  }

  /**
   * Applies up to 10,000 submissions in order. Each succeeds or fails independently, and its outcome has the same
   * index. If it throws any error other than `outcome_unknown`, nothing was written.
   */
  submitBatch(submissions: readonly Submission[], options: SubmitOptions = {}): Promise<Outcome[]> {
    return submitBatch(this.transport, { route: "submitBatch", path: this.path }, submissions, options);
  }

  /** Lists the periods and scopes that have entries. */
  rankings(query: Query<"listRankings"> = {}, { signal }: Abortable = {}): Promise<Schemas["RankingList"]> {
    return this.transport.call("listRankings", { path: this.path, query, signal });
  }
}
