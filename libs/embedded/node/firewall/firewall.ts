import { watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '#libs/kube/client';
import { FairQueue } from '#libs/kube/fair-queue';
import { Reflector } from '#libs/kube/reflector';
import { NAMESPACES, NETWORK_POLICIES, PODS } from '#libs/kube/resources';
import { byNamespace } from '#libs/kube/store';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { clusterOf } from '#libs/translate/metadata';
import { NODE_NAME } from '../config.ts';
import type { Sandbox } from '../sandbox.ts';
import { admit, LEASES_DIR, readLeases, type Lease } from './leases.ts';
import { renderRuleset, type LocalPod } from './ruleset.ts';

const PAUSE_MS = 20;

/** Enforces NetworkPolicy on the embedded node. */
export function startFirewall(sandbox: Sandbox, client: KubeClient, log: Logger): AsyncDisposable {
  const pods = new Reflector(client, PODS, { fieldSelector: `spec.nodeName=${NODE_NAME}` });
  const namespaces = new Reflector(client, NAMESPACES);
  const policies = new Reflector(client, NETWORK_POLICIES);
  const caches = [pods, namespaces, policies];
  const admitted = new WeakSet<Lease>();
  let leases: Lease[] = [];
  let inForce = '';

  function localPod({ podKey, podUid, address }: Lease): LocalPod | undefined {
    const pod = pods.get(podKey);
    const namespace = namespaces.get(pod?.metadata.namespace ?? '');
    if (!namespace || pod?.metadata.uid !== podUid) return undefined;
    const own = policies.by(byNamespace, namespace.metadata.name);
    // A tenant's namespace always has our NetworkPolicy. Without one, our cache is behind.
    if (clusterOf(namespace) && own.length === 0) return undefined;
    return { address, pod, namespaceLabels: namespace.metadata.labels, policies: own };
  }

  async function reconcile(): Promise<void> {
    if (!caches.every(({ isSynced }) => isSynced)) return;
    leases = await readLeases(sandbox.dir, leases);
    const known = leases.filter(localPod);
    const ruleset = renderRuleset(known.flatMap((lease) => localPod(lease) ?? []));
    if (ruleset !== inForce) await sandbox.run(['nft', '--file', '-'], ruleset);
    inForce = ruleset;
    for (const lease of known.filter((each) => !admitted.has(each))) {
      await admit(sandbox.dir, lease);
      admitted.add(lease);
    }
    await sleep(PAUSE_MS);
  }

  const lane = new FairQueue({ concurrency: 1, perLane: 1 }).lane({
    reconcile,
    onError: (error) => log.warn({ cause: describeError(error) }, 'Cannot enforce network policy'),
  });
  const revisit = (): void => lane.add('all');
  const watcher = watch(join(sandbox.dir, LEASES_DIR), revisit);
  for (const cache of caches) {
    cache.onChange(revisit);
    void cache.synced.then(revisit);
  }
  return {
    async [Symbol.asyncDispose]() {
      watcher.close();
      for (const cache of caches) cache.stop();
      await lane.close();
    },
  };
}
