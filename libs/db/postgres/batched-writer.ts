import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { forEveryone } from './fair-pool.ts';

const BATCH_SIZE = 1000;
const MOST_WAITING = 100_000;
const RETRY_MS = 1000;

export interface Batching<Item> {
  what: string;
  /** The first item is written at once, and later ones after this pause. */
  pauseMs: number;
  write: (items: Item[]) => Promise<unknown>;
}

/** Writes to Postgres off the request path, and holds items back while it is down. An item waits at most once. */
export class BatchedWriter<Item> implements AsyncDisposable {
  private readonly waiting = new Set<Item>();
  private writing: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private dropped = 0;

  constructor(
    private readonly batching: Batching<Item>,
    private readonly log: Logger,
  ) {}

  add(item: Item): void {
    if (this.waiting.size < MOST_WAITING) this.waiting.add(item);
    else this.dropped++;
    this.schedule(0);
  }

  /** Resolves to whether everything added so far is written. */
  flush(): Promise<boolean> {
    const flushed = this.writing.then(() => forEveryone(() => this.writeWaiting()));
    this.writing = flushed;
    return flushed;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearTimeout(this.timer);
    await this.flush();
  }

  private schedule(delayMs: number): void {
    const writeAndPause = async (): Promise<void> => {
      const hadWork = this.waiting.size > 0;
      const succeeded = await this.flush();
      this.timer = undefined;
      if (hadWork || this.waiting.size > 0) this.schedule(succeeded ? this.batching.pauseMs : RETRY_MS);
    };
    this.timer ??= setTimeout(() => void writeAndPause(), delayMs).unref();
  }

  private async writeWaiting(): Promise<boolean> {
    const { what, write } = this.batching;
    for (let remaining = this.waiting.size; remaining > 0; remaining -= BATCH_SIZE) {
      const batch = this.waiting.values().take(BATCH_SIZE).toArray();
      for (const item of batch) this.waiting.delete(item);
      try {
        await write(batch);
      } catch (error) {
        for (const item of batch) this.waiting.add(item);
        this.log.debug({ cause: describeError(error) }, `Cannot write ${what} yet`);
        return false;
      }
    }
    if (this.dropped > 0) this.log.error({ count: this.dropped }, `Lost ${what} while Postgres was not taking them`);
    this.dropped = 0;
    return true;
  }
}
