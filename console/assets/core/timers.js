/**
 * Resolves after `durationMs`, or as soon as `signal` aborts.
 * @param {number} durationMs
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function sleep(durationMs, signal) {
  return new Promise((resolve) => {
    const finishSleep = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", finishSleep);
      resolve();
    };
    const timer = setTimeout(finishSleep, durationMs);
    signal.addEventListener("abort", finishSleep);
  });
}

/**
 * Calls `refresh` every `intervalMs` while the tab is visible, until `signal` aborts. Errors are ignored, so the
 * previous result stays on screen.
 * @param {number} intervalMs
 * @param {AbortSignal} signal
 * @param {() => unknown} refresh
 */
export async function pollWhileVisible(intervalMs, signal, refresh) {
  for (await sleep(intervalMs, signal); !signal.aborted; await sleep(intervalMs, signal)) {
    if (!document.hidden) await Promise.resolve(refresh()).catch(() => {});
  }
}
