// Repeats a load while the page can be seen. The next round starts only once the last has ended.

const PAUSE_MS = 1000;
const PAUSE_AFTER_FAILURE_MS = 2000;

/**
 * @param {(signal: AbortSignal) => Promise<void>} load
 * @param {(failure?: unknown) => void} report is told how each round ends, unless it was called off
 */
export function poller(load, report) {
  let wanted = false;
  let timer = 0;
  let round = new AbortController();

  async function run() {
    clearTimeout(timer);
    round.abort();
    if (!wanted || document.hidden) return;
    round = new AbortController();
    const { signal } = round;
    const failure = await load(signal).catch((error) => error);
    if (signal.aborted) return;
    timer = setTimeout(run, failure ? PAUSE_AFTER_FAILURE_MS : PAUSE_MS);
    report(failure);
  }

  document.addEventListener("visibilitychange", run);
  return {
    /** Starts a round now, in place of any that is under way. */
    restart() {
      wanted = true;
      run();
    },
    stop() {
      wanted = false;
      run();
    },
  };
}
