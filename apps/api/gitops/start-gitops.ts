import type { INestApplicationContext } from '@nestjs/common';
import { equivalent } from '#libs/domain/compare';
import type { KubeClient } from '#libs/kube/client';
import { FairQueue } from '#libs/kube/fair-queue';
import { keyOf, timestamp } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import { DEFINITIONS, type Resource } from '#libs/kube/resources';
import type { Shares } from '#libs/leases/shares';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { clusterVersions } from './cluster-versions.ts';
import { asProblem, servicesOf, type Handler, type Report, type Services } from './handler.ts';
import {
  CLUSTER_VERSIONS,
  definitions,
  FINALIZER,
  VIRTUAL_CLUSTERS,
  type Declaration,
  type Status,
} from './resources.ts';
import { virtualClusters } from './virtual-clusters.ts';

// Neither Secrets, tenants nor kubeconfigs are watched.
const RESYNC_MS = { ready: 30_000, other: 3000 };

function statusFor(
  { metadata, status: before }: Declaration,
  { isReady, reason, message = '', status }: Report,
): Status {
  const [last] = before?.conditions ?? [];
  const state = isReady ? 'True' : 'False';
  const lastTransitionTime = last?.status === state ? last.lastTransitionTime : timestamp();
  const conditions = [{ type: 'Ready', status: state, reason, message, lastTransitionTime }];
  return { ...before, ...status, observedGeneration: metadata.generation, conditions };
}

const refusal = (error: unknown): Report => ({ isReady: false, reason: 'Refused', message: asProblem(error).message });

/** Resolves to the report, or to nothing once the resource has been let go. */
async function converge(
  services: Services,
  store: Reflector<Declaration>,
  handler: Handler,
  cached: Declaration,
): Promise<Report | undefined> {
  const { host } = services;
  const { finalizers = [], deletionTimestamp } = cached.metadata;
  const withFinalizers = async (list: string[]): Promise<Declaration> =>
    store.remember(
      await host.patch(store.resource, cached.metadata, {
        metadata: { resourceVersion: cached.metadata.resourceVersion, finalizers: list },
      }),
    );
  if (deletionTimestamp && !finalizers.includes(FINALIZER)) return undefined;
  const declaration = finalizers.includes(FINALIZER) ? cached : await withFinalizers([...finalizers, FINALIZER]);
  const report = await (deletionTimestamp ? handler.remove : handler.apply)(services, declaration).catch(refusal);
  if (!report) {
    await withFinalizers(finalizers.filter((each) => each !== FINALIZER));
    return undefined;
  }
  const status = statusFor(declaration, report);
  if (!equivalent(status, declaration.status))
    store.remember(await host.patch(store.resource, declaration.metadata, { status }, { subresource: 'status' }));
  return report;
}

export interface GitOpsOptions {
  /** The super cluster. */
  host: KubeClient;
  /** Installs the custom resources, which needs no lease. */
  installer: KubeClient;
  shares: Shares;
  log: Logger;
}

/** Installs the custom resources, and makes the installation follow them. */
export async function startGitOps(
  app: INestApplicationContext,
  { host, installer, shares, log }: GitOpsOptions,
): Promise<AsyncDisposable> {
  const services = servicesOf(app, host);
  const { directory } = services;
  for (const definition of definitions()) await installer.apply(DEFINITIONS, definition);
  const cleanUp = new AsyncDisposableStack();

  function follow(resource: Resource<Declaration>, handler: Handler): (key: string) => void {
    const store = new Reflector(host, resource, { usesShortWatches: true });
    const holds = (key: string): boolean => shares.holds(`${resource.kind} ${key}`);
    const lane = new FairQueue({ concurrency: 8, perLane: 8 }).lane({
      async reconcile(key) {
        const declaration = store.get(key);
        if (!declaration || !holds(key)) return;
        shares.requireLease();
        const report = await converge(services, store, handler, declaration);
        if (report) lane.addAfter(key, RESYNC_MS[report.isReady ? 'ready' : 'other']);
      },
      onError: (error, key) =>
        log.info({ kind: resource.kind, key, cause: describeError(error) }, 'A custom resource will be retried'),
    });
    store.onChange(({ metadata }) => lane.add(keyOf(metadata)));
    shares.onChange(() => {
      for (const key of store.keys()) lane.add(key);
      return lane.finish((key) => !holds(key));
    });
    cleanUp.defer(() => lane.close());
    cleanUp.defer(() => store.stop());
    return (key) => lane.add(key);
  }

  follow(CLUSTER_VERSIONS, clusterVersions);
  const revisit = follow(VIRTUAL_CLUSTERS, virtualClusters);
  cleanUp.defer(
    directory.onChange((id, previous) => {
      const { owner, name = '' } = directory.get(id) ?? previous ?? {};
      if (owner) revisit(keyOf({ namespace: owner, name }));
    }),
  );
  return cleanUp;
}
