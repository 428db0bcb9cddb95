/** One Ctrl-C arrives twice under `npm start`: from the terminal, and from npm. */
const ECHO_MS = 1000;

/** Aborts on Ctrl-C, SIGTERM or a closed terminal. The reason's message names the signal. A second Ctrl-C ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  let firstAt = Number.POSITIVE_INFINITY;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      if (name === 'SIGINT' && Date.now() - firstAt > ECHO_MS) process.exit(130);
      firstAt = Math.min(firstAt, Date.now());
      controller.abort(new DOMException(name, 'AbortError'));
    });
  }
  return controller.signal;
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
