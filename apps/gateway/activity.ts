import type { IncomingMessage, ServerResponse } from 'node:http';
import { BatchedWriter } from '#libs/db/batched-writer';
import type { Database } from '#libs/db/database';
import { isUpgrade } from '#libs/kube/proxy';
import type { Logger } from '#libs/runtime/logger';

/** Records when each cluster was last used, for its sleep timer. An open watch or exec is use. */
export class Activity implements AsyncDisposable {
  private readonly open = new Map<string, number>();
  private readonly writer: BatchedWriter<string>;

  constructor({ prisma }: Database, log: Logger) {
    const write = async (ids: string[]): Promise<void> => {
      await prisma.$executeRaw`
        INSERT INTO "ClusterUse" ("clusterId", "activeAt") SELECT id, ${new Date()} FROM "Cluster" WHERE id = ANY(${ids})
        ON CONFLICT ("clusterId") DO UPDATE SET "activeAt" = EXCLUDED."activeAt"`;
      for (const id of ids) if (this.open.has(id)) this.writer.add(id);
    };
    this.writer = new BatchedWriter({ what: 'times of use', pauseMs: 1000, write }, log);
  }

  track(clusterId: string, request: IncomingMessage, response: ServerResponse): void {
    if (request.socket.destroyed) return;
    this.count(clusterId, 1);
    (isUpgrade(request) ? request.socket : response).once('close', () => this.count(clusterId, -1));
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
