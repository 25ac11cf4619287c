import { createUnexpectedResponseError, isTransient, LaurelError, toOutcomeUnknown } from "./errors.js";
import { routes } from "./generated/routes.js";
import { type DecimalPaths, decodeJson, encodeJson } from "./json.js";
import { prepareRequest } from "./request.js";
import { type ApiCall, readText, type Transport } from "./transport.js";
import type { Schemas, Submission, SubmitOptions } from "./types.js";

type ItemResult = Schemas["ItemResult"];

/** The outcome of one submission in a batch. */
export type Outcome =
  { status: Exclude<ItemResult["status"], "refused">; error?: undefined } | { status: "refused"; error: LaurelError };

interface BatchItem {
  /** The board and member. Submissions with the same key must be applied in order. */
  orderingKey: string;
  /** Undefined if the submission could not be encoded. */
  json?: string;
  outcome?: Outcome;
}

/**
 * Submits a batch. Every attempt sends the whole batch, because the server deduplicates an item by the idempotency key
 * and the item's index.
 */
export async function submitBatch(
  transport: Transport,
  { route, path }: { route: "submitBatch" | "submitToBoards"; path?: { board: string } },
  submissions: readonly (Submission & { board?: string })[],
  { signal, idempotencyKey }: SubmitOptions,
): Promise<Outcome[]> {
  const items = submissions.map(createBatchItem);
  const sentItems = items.filter((item) => item.json);
  const request = prepareRequest(routes[route], { path, body: {}, idempotencyKey });
  let hasResults = false;
  const call: ApiCall<void> = {
    kind: "submit",
    request: { ...request, body: `{"scores":[${sentItems.map((item) => item.json).join(",")}]}` },
    signal,
    async handleResponse(response) {
      const body = decodeJson(await readText(response), []) as Partial<Schemas["BatchResults"]> | null;
      if (body?.results?.length !== sentItems.length)
        throw createUnexpectedResponseError(`expected results for ${sentItems.length} submissions`);
      for (const [i, result] of body.results.entries()) mergeResult(sentItems[i] as BatchItem, result);
      hasResults = true;
    },
    needsRetry: () => canRetryItems(sentItems),
  };
  await transport.executeCall(call).catch((error) => {
    if (!hasResults) throw error;
  });
  return items.map((item) => {
    const outcome = item.outcome as Outcome;
    return call.maybeApplied && isTransient(outcome.error) ? createRefusedOutcome(toOutcomeUnknown(outcome.error)) : outcome;
  });
}

function createRefusedOutcome(error: LaurelError): Outcome {
  return { status: "refused", error };
}

function createBatchItem(submission: Submission & { board?: string }): BatchItem {
  const orderingKey = `${submission.board}\n${submission.member}`;
  try {
    return { orderingKey, json: encodeJson(submission, routes.submit.body as DecimalPaths) };
  } catch (error) {
    return { orderingKey, outcome: createRefusedOutcome(error as LaurelError) };
  }
}

function mergeResult(item: BatchItem, { status, code, detail = "", field }: ItemResult): void {
  if (item.outcome && !item.outcome.error) return; // keep the first successful result
  if (status !== "refused") {
    item.outcome = { status };
  } else if (item.outcome?.error.code !== "outcome_unknown") {
    item.outcome = createRefusedOutcome(new LaurelError(code ?? "unexpected_reply", detail, { field }));
  }
}

/** Reports whether an item has a transient error and a retry would preserve the order of each member's submissions. */
function canRetryItems(items: BatchItem[]): boolean {
  const pendingKeys = new Set<string>();
  for (const { orderingKey, outcome } of items) {
    if (isTransient(outcome?.error)) {
      pendingKeys.add(orderingKey);
    } else if (!outcome?.error && pendingKeys.has(orderingKey)) {
      return false; // a retry would apply the earlier submission after this one
    }
  }
  return pendingKeys.size > 0;
}
