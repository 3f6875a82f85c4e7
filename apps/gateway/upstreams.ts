import { connectionTo, frontProxyCertificate } from '#libs/control-plane/access';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/domain/cluster';
import { canTakeRequests, isOutOfService, stateOf } from '#libs/domain/lifecycle';
import { KubeError } from '#libs/kube/kube-error';
import { Upstream } from '#libs/kube/proxy';

export interface ClusterUpstreams {
  /** Presents the front proxy's certificate, and so may name the user. */
  trusted: Upstream;
  /** Presents nothing. */
  plain: Upstream;
}

/** The connections to each virtual cluster's API server. */
export class Upstreams implements Disposable {
  private readonly open = new Map<string, { endpoint: string; keys: string; upstreams: Promise<ClusterUpstreams> }>();
  private readonly stopListening: () => void;

  constructor(private readonly directory: ClusterDirectory) {
    this.stopListening = directory.onChange((id) => {
      const record = directory.get(id);
      // A sleep that is called off at the last moment leaves the same API server running, and its calls with it.
      const hasMoved = record?.endpoint && record.endpoint !== this.open.get(id)?.endpoint;
      const hasNewKeys = record?.keys !== this.open.get(id)?.keys;
      if (!record || isOutOfService(record) || hasMoved || hasNewKeys) this.drop(id);
    });
  }

  /** Wakes a cluster that sleeps, and waits a while for one that is coming up. */
  async of(id: string): Promise<ClusterUpstreams> {
    const record = await this.directory.wakeForUse(id);
    if (!record || record.deletedAt) throw new KubeError(404, 'NotFound', 'There is no such cluster.');
    const { endpoint } = record;
    if (!endpoint || !canTakeRequests(record)) {
      const fault = stateOf(record) === 'Failed' ? 'The cluster has failed, and has no data' : 'The cluster is not up';
      throw new KubeError(503, 'ServiceUnavailable', `${fault}. "vcm get" tells why.`);
    }
    return this.open.getOrInsertComputed(id, () => ({
      endpoint,
      keys: record.keys,
      upstreams: this.connect(record, endpoint),
    })).upstreams;
  }

  [Symbol.dispose](): void {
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
