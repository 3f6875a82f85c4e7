import { expect } from '@jest/globals';
import { eventually } from './eventually.ts';
import { container, pod } from './manifests.ts';
import { pullSecret, startRegistries } from './registry.ts';
import { TOOLBOX } from './toolbox.ts';

const running = (name, image, spec = {}, imagePullPolicy = 'IfNotPresent') =>
  pod(name, { containers: [container({ image, imagePullPolicy })], ...spec });
const WITH_SECRET = { imagePullSecrets: [{ name: 'pull' }] };

/** `owner` has the password of a registry, and `stranger`, of another tenant, has not. `host` has the node. */
export async function expectPrivateImagesKept(host, owner, stranger, { beforePull, onceRefused } = {}) {
  const registries = await startRegistries(host);
  const expectRefused = (name) =>
    eventually(async () =>
      expect((await stranger.get(`pod ${name}`)).status.containerStatuses[0].state.waiting.reason).toMatch(
        /ImagePull|NeverPull/,
      ),
    );
  try {
    await Promise.all([owner.apply(pullSecret()), stranger.apply(pullSecret('guess'))]);
    await beforePull?.(registries.private);
    const [{ status }] = await owner.start(
      running('private', registries.private, WITH_SECRET),
      running('public', registries.public),
    );
    const thieves = [
      running('by-name', registries.private),
      running('never', registries.private, {}, 'Never'),
      running('guessing', registries.private, WITH_SECRET),
      running('by-digest', status.containerStatuses[0].imageID),
    ];
    await stranger.apply(...thieves);
    for (const { metadata } of thieves) await expectRefused(metadata.name);
    await onceRefused?.();
  } finally {
    registries.stop();
  }
  await owner.start(running('again', registries.private, WITH_SECRET), running('loaded', TOOLBOX, WITH_SECRET));
  await stranger.start(running('public', registries.public), running('loaded', TOOLBOX));
  await Promise.all([owner, stranger].map((cluster) => cluster.run('delete pods --all --wait=false')));
}
