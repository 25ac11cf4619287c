const INITIAL_BACKOFF_MS = 25;
const MAX_BACKOFF_MS = 2000;
/** setTimeout fires immediately for a longer delay. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** A restartable timeout. `signal` aborts when the timer expires or when the parent signal aborts. */
export class Deadline {
  readonly signal: AbortSignal;
  readonly #controller = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(parentSignal: AbortSignal | undefined) {
    this.signal = parentSignal ? AbortSignal.any([parentSignal, this.#controller.signal]) : this.#controller.signal;
  }

  start(durationMs: number): void {
    const expire = () => this.#controller.abort(new DOMException(`no response within ${durationMs} ms`, "TimeoutError"));
    this.stop();
    this.#timer = setTimeout(expire, Math.min(durationMs, MAX_TIMER_MS));
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  /** Aborts `signal`, which closes the connection that uses it. */
  close(): void {
    this.stop();
    this.#controller.abort();
  }
}

/** Resolves after `durationMs`, or as soon as `signal` aborts. */
export async function sleep(durationMs: number, signal: AbortSignal | undefined): Promise<void> {
  if (signal?.aborted) return;
  const deadline = new Deadline(signal);
  deadline.start(durationMs);
  await new Promise((resolve) => deadline.signal.addEventListener("abort", resolve, { once: true }));
  deadline.stop();
}

/** Returns an exponential backoff with jitter, or `retryAfterMs` if that is longer. */
export function computeRetryDelay(previousFailureCount: number, retryAfterMs = 0): number {
  const backoffMs = Math.min(INITIAL_BACKOFF_MS * 2 ** previousFailureCount, MAX_BACKOFF_MS);
  return Math.max((backoffMs * (1 + Math.random())) / 2, retryAfterMs);
}
