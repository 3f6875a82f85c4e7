import { describe, expect, jest, test } from '@jest/globals';
import { Registry } from 'prom-client';
import { watchIsolation } from '#apps/syncer/network/isolation-watch';
import { NAMESPACES, PODS } from '#libs/kube/resources';
import { soon } from './soon.ts';

export const describeIsolationWatch = (server) =>
  describe('the isolation probe', () => {
    /** No pod is ever scheduled here, so the probe stays under way. */
    async function startProbing(id) {
      const setIsolation = jest.fn();
      const database = {
        installation: { id },
        installationRow: { read: async () => ({}), setIsolation },
      };
      const log = { info: jest.fn(), warn: jest.fn(), error: jest.fn() };
      const shares = { holds: () => true, requireLease: () => undefined, onChange: (told) => (shares.tell = told) };
      const syncer = { database, host: { client: server.client }, shares, helperImage: 'busybox', log };
      const watch = watchIsolation(syncer, new Registry());
      const namespaces = async () =>
        (await server.client.list(NAMESPACES)).filter(
          ({ metadata }) => Object.values(metadata.labels).includes(id) && !metadata.deletionTimestamp,
        );
      const probingPod = () =>
        soon(async () => {
          const [{ metadata }] = await namespaces();
          const pods = await server.client.list(PODS, { namespace: metadata.name });
          expect(pods).toHaveLength(1);
          return pods[0];
        });
      await probingPod();
      return { ...watch, shares, log, verdicts: setIsolation, namespaces, probingPod };
    }

    test('a syncer that loses the share ends its probe before it hands over, and stores no verdict', async () => {
      await using syncer = await startProbing('moved');
      syncer.shares.holds = () => false;
      await syncer.shares.tell();
      expect(await syncer.namespaces()).toEqual([]);
      for (const output of [syncer.verdicts, ...Object.values(syncer.log)]) expect(output).not.toHaveBeenCalled();

      syncer.shares.holds = () => true;
      await syncer.shares.tell();
      await syncer.probingPod();
    });

    test('a syncer whose lease has run out stores no verdict when its probe fails', async () => {
      await using syncer = await startProbing('lapsed');
      syncer.shares.requireLease = () => {
        throw new Error('This worker has lost its lease');
      };
      const pod = await syncer.probingPod();
      const containerStatuses = [{ name: 'server', state: { waiting: { reason: 'ErrImagePull' } } }];
      await server.client.patch(PODS, pod.metadata, { status: { containerStatuses } }, { subresource: 'status' });
      await soon(() => expect(syncer.log.info).toHaveBeenCalled());
      for (const output of [syncer.verdicts, syncer.log.warn, syncer.log.error]) expect(output).not.toHaveBeenCalled();
    });
  });
