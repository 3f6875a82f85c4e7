import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { clusterIdIn } from '#libs/domain/names';
import { CONFIG_MAPS, NAMESPACES, PODS, SERVICES } from '#libs/kube/resources';
import { originOf, originUid } from '#libs/translate/metadata';
import { eventually } from './eventually.ts';
import { pod, service } from './manifests.ts';

const byUid = (objects, uidOf, factsOf) => Object.fromEntries(objects.map((each) => [uidOf(each), factsOf(each)]));

const FACTS = [
  [PODS, ({ metadata, spec, status }) => [metadata.labels.app, metadata.labels.edit, spec.nodeName, status.phase]],
  [SERVICES, ({ spec }) => [spec.clusterIP, spec.ports[0].targetPort]],
];

/** Keeps a pod running and a writer busy in a cluster, and afterwards tells whether a fault did any harm. */
export class Witness {
  acknowledged = [];
  failures = [];

  static async open(vcm, cluster) {
    await eventually(() => cluster.apply(service('bystander')));
    await cluster.start(pod('bystander'));
    const witness = Object.assign(new Witness(), {
      vcm,
      cluster,
      tenant: await cluster.client(),
      host: await vcm.super.client(),
    });
    witness.container = await witness.containerNow();
    return witness;
  }

  /** Runs `fault` beside the writer, and then expects that all has settled and nothing is lost. */
  async during(fault) {
    [this.acknowledged, this.failures] = [[], []];
    const done = new AbortController();
    const writing = this.write(done.signal);
    try {
      await eventually(() => expect(this.acknowledged.length).toBeGreaterThan(0));
      await fault();
      const soFar = this.acknowledged.length;
      await eventually(() => expect(this.acknowledged.length).toBeGreaterThan(soFar), 90);
    } finally {
      done.abort();
      await writing;
    }
    await this.expectUnharmed();
  }

  async close() {
    await Promise.all([this.tenant.close(), this.host.close()]);
  }

  async write(signal) {
    for (let number = 0; !signal.aborted; number++) {
      const name = `w-${Date.now().toString(36)}`;
      const [resource, object] =
        number % 30 === 5
          ? [SERVICES, service(`default/${name}`)]
          : [CONFIG_MAPS, { metadata: { name, namespace: 'default' } }];
      await this.tenant.create(resource, object).then(
        ({ metadata }) => this.acknowledged.push(metadata.uid),
        (error) => this.failures.push(`${resource.kind}: ${error.message}`),
      );
      await sleep(250);
    }
  }

  async containerNow() {
    const { metadata, status } = await this.host.get(PODS, { namespace: this.cluster.superName(), name: 'bystander' });
    return [metadata.uid, metadata.deletionTimestamp, status.containerStatuses[0].containerID];
  }

  async expectUnharmed() {
    const { vcm, cluster, tenant, host } = this;
    const namespace = 'default';
    await eventually(async () => {
      expect((await vcm.call('GET', cluster.path)).phase).toBe('Running');
      for (const [resource, factsOf] of FACTS) {
        const sources = (await tenant.list(resource, { namespace })).filter(
          ({ metadata }) => metadata.name !== 'kubernetes',
        );
        const copies = (await host.list(resource, { namespace: cluster.superName() })).filter(originOf);
        expect(byUid(copies, originUid, factsOf)).toEqual(byUid(sources, ({ metadata }) => metadata.uid, factsOf));
      }
      expect(await cluster.sh('bystander', 'curl -sm 3 http://bystander.default')).toBe('bystander');
      await this.expectNoOrphanNamespaces();
    }, 90);
    const stored = (
      await Promise.all([CONFIG_MAPS, SERVICES].map((resource) => tenant.list(resource, { namespace })))
    ).flat();
    expect(stored.map(({ metadata }) => metadata.uid)).toEqual(expect.arrayContaining(this.acknowledged));
    expect(await this.containerNow()).toEqual(this.container);
  }

  async expectNoOrphanNamespaces() {
    const { vcm, cluster, host } = this;
    const { labels } = (await host.get(NAMESPACES, { name: cluster.superName() })).metadata;
    const ours = await host.list(NAMESPACES, { labelSelector: `vcm.io/installation=${labels['vcm.io/installation']}` });
    const { items } = await vcm.call('GET', '/v1/clusters');
    expect(new Set(ours.map(({ metadata }) => clusterIdIn(metadata.name)))).toEqual(new Set(items.map(({ id }) => id)));
  }
}
