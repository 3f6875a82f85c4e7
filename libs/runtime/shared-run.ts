/** A function that resolves once a run of `work` has ended that began after the call. Calls at one time share a run. */
export function sharedRun(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    next ??= running.then(() => {
      next = undefined;
      return work();
    });
    running = next.catch(() => undefined);
    return next;
  };
}
