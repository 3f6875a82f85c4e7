import type { Logger } from '#libs/runtime/logger';
import type { Database } from './database.ts';
import { BatchedWriter } from './postgres/batched-writer.ts';

/** Records when each cluster was last used, for its sleep timer. An open watch or exec is use. */
export class Activity implements AsyncDisposable {
  private readonly open = new Map<string, number>();
  private readonly writer: BatchedWriter<string>;

  constructor({ clusterUse }: Database, log: Logger) {
    const write = async (ids: string[]): Promise<void> => {
      await clusterUse.markActive(ids);
      for (const id of ids) if (this.open.has(id)) this.writer.add(id);
    };
    this.writer = new BatchedWriter({ what: 'times of use', pauseMs: 1000, write }, log);
  }

  /** Returns the function to call when this use ends. */
  begin(clusterId: string): () => void {
    this.count(clusterId, 1);
    return () => this.count(clusterId, -1);
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.open.clear();
    return this.writer[Symbol.asyncDispose]();
  }

  private count(clusterId: string, change: number): void {
    const open = (this.open.get(clusterId) ?? 0) + change;
    if (open > 0) this.open.set(clusterId, open);
    else this.open.delete(clusterId);
    this.writer.add(clusterId);
  }
}
