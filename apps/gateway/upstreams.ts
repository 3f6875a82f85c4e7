import { connectionTo, frontProxyCertificate } from '#libs/control-plane/access';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import { isAsleep, type ClusterRecord } from '#libs/domain/cluster';
import type { Database } from '#libs/db/database';
import { isHalted } from '#libs/domain/operation';
import { wake } from '#libs/db/sleep';
import { KubeError } from '#libs/kube/kube-error';
import { Upstream } from '#libs/kube/proxy';

// Within the time that kubectl gives to discovery.
const HOLD_MS = 25_000;

export interface ClusterUpstreams {
  /** Presents the front proxy's certificate, and so may name the user. */
  trusted: Upstream;
  /** Presents nothing. */
  plain: Upstream;
}

const isGone = (record: ClusterRecord | undefined): boolean => !record || record.deletedAt !== null;

const hasApiServer = ({ conditions: { ControlPlaneReady: ready } }: ClusterRecord): boolean =>
  Boolean(ready?.status || ready?.reason === 'Degraded');

/** A syncer that cannot do its work must not lock users out, so it need only have had its say. */
const isServing = (record: ClusterRecord): boolean => hasApiServer(record) && 'SyncerReady' in record.conditions;

/** The connections to each virtual cluster's API server. */
export class Upstreams {
  private readonly open = new Map<string, { endpoint: string; keys: string; upstreams: Promise<ClusterUpstreams> }>();
  private readonly stopListening: () => void;

  constructor(
    private readonly directory: ClusterDirectory,
    private readonly database: Database,
  ) {
    this.stopListening = directory.onChange((id) => {
      const record = directory.get(id);
      // A sleep that is called off at the last moment leaves the same API server running, and its calls with it.
      const hasMoved = record?.endpoint && record.endpoint !== this.open.get(id)?.endpoint;
      const hasNewKeys = record?.keys !== this.open.get(id)?.keys;
      if (!record || isGone(record) || isAsleep(record) || isHalted(record) || hasMoved || hasNewKeys) this.drop(id);
    });
  }

  /** Wakes a cluster that sleeps, and waits a while for one that is coming up. */
  async of(id: string): Promise<ClusterUpstreams> {
    const record = await this.directory.waitFor(
      id,
      (now) => !now || isGone(now) || Boolean(now.sleep) || isServing(now),
      HOLD_MS,
    );
    if (!record || isGone(record)) throw new KubeError(404, 'NotFound', 'There is no such cluster.');
    if (record.sleep) {
      await wake(this.database, record);
      await this.directory.refresh(id);
      return this.of(id);
    }
    const { endpoint } = record;
    if (!endpoint || !hasApiServer(record)) {
      throw new KubeError(503, 'ServiceUnavailable', 'The cluster is not up. "vcm get" tells why.');
    }
    return this.open.getOrInsertComputed(id, () => ({
      endpoint,
      keys: record.keys,
      upstreams: this.connect(record, endpoint),
    })).upstreams;
  }

  close(): void {
    this.stopListening();
    for (const id of this.open.keys()) this.drop(id);
  }

  private async connect(record: ClusterRecord, endpoint: string): Promise<ClusterUpstreams> {
    const keys = this.directory.keysOf(record);
    return {
      trusted: new Upstream(connectionTo(endpoint, keys, await frontProxyCertificate(keys))),
      plain: new Upstream(connectionTo(endpoint, keys)),
    };
  }

  private drop(id: string): void {
    this.open.get(id)?.upstreams.then(
      ({ trusted, plain }) => [trusted, plain].forEach((upstream) => upstream.close()),
      () => undefined,
    );
    this.open.delete(id);
  }
}
