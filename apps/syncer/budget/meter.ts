import type { Database } from '#libs/db/database';
import { BatchedWriter } from '#libs/db/postgres/batched-writer';
import type { Reading } from '#libs/domain/reading';
import type { KubeObject } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import type { Logger } from '#libs/runtime/logger';
import { claimReading, podReading, volumeReading } from '#libs/translate/metering';
import type { SuperCluster } from '../engine/super-cluster.ts';
import { CLAIMS, POD_COPIES, REAL_VOLUMES } from '../engine/watches.ts';

const CATCH_UP = 'catch up';

const substanceOf = (reading: Reading | undefined): string => JSON.stringify({ ...reading, at: undefined });

/** Records a period for each pod and claim, by the object's own times, so that a restart neither loses nor doubles one. */
export class Meter implements AsyncDisposable {
  private readonly unwritten = new Map<string, Reading>();
  private readonly writer: BatchedWriter<string>;
  private readonly sources: (() => Promise<Reading[]>)[] = [];

  constructor(
    private readonly database: Database,
    host: SuperCluster,
    private readonly holds: (clusterId: string) => boolean,
    log: Logger,
  ) {
    this.writer = new BatchedWriter({ what: 'metered periods', pauseMs: 1000, write: (uids) => this.write(uids) }, log);
    this.follow(host.copies(POD_COPIES).reflector, podReading);
    this.follow(host.copies(CLAIMS).reflector, claimReading);
    this.follow(host.watch(REAL_VOLUMES), volumeReading);
  }

  /** For clusters that were nobody's, or another worker's, until now. */
  catchUp(): void {
    this.writer.add(CATCH_UP);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.writer[Symbol.asyncDispose]();
  }

  private follow<T extends KubeObject>(reflector: Reflector<T>, read: (copy: T) => Reading | undefined): void {
    this.sources.push(async () => {
      if (!reflector.isSynced) throw new Error('The super cluster is not listed yet');
      return reflector
        .values()
        .flatMap((copy) => [read(copy)].filter((each) => each !== undefined))
        .toArray();
    });
    reflector.onChange((copy, { current, previous }) => {
      if (!reflector.isSynced) return;
      const [reading, before] = [read(copy), previous && read(previous)];
      const ended = current && reading ? undefined : (reading ?? before);
      if (ended) this.note({ ...ended, hasEnded: true });
      else if (reading && substanceOf(reading) !== substanceOf(before)) this.note(reading);
    });
  }

  private note(reading: Reading): void {
    if (!this.holds(reading.clusterId)) return;
    this.unwritten.set(reading.uid, reading);
    this.writer.add(reading.uid);
  }

  private async write(uids: string[]): Promise<void> {
    const readings = uids.flatMap((uid) => this.unwritten.get(uid) ?? []);
    await this.database.usage.writeReadings(readings);
    for (const reading of readings) if (this.unwritten.get(reading.uid) === reading) this.unwritten.delete(reading.uid);
    if (uids.includes(CATCH_UP)) await this.compareAll();
  }

  private async compareAll(): Promise<void> {
    const open = await this.database.usage.openPeriods();
    const present = (await Promise.all(this.sources.map((source) => source()))).flat();
    const known = new Set([...present.map(({ uid }) => uid), ...this.unwritten.keys()]);
    const gone = open.filter(({ uid, clusterId }) => !known.has(uid) && this.holds(clusterId));
    for (const reading of present) if (!this.unwritten.has(reading.uid)) this.note(reading);
    await this.database.usage.endPeriods(gone.map(({ id }) => id));
  }
}
