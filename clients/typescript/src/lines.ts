import { createUnavailableError } from "./errors.js";

/** Yields the lines of `body`, and cancels it if the caller stops early. `onRead` wraps each wait for data. */
export async function* readLines(
  body: ReadableStream<Uint8Array>,
  onRead?: { start(): void; stop(): void },
): AsyncGenerator<string, void> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  try {
    for (let partialLine = ""; ;) {
      onRead?.start();
      const { done, value } = await reader.read().catch((error) => Promise.reject(createUnavailableError(error)));
      onRead?.stop();
      if (done) return;
      const lines = decoder.decode(value, { stream: true }).split("\n");
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop() ?? "";
      yield* lines.map((line) => line.trimEnd());
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}
