import { clusterIdIn, superNamespace } from '#libs/domain/names';
import { tolerate } from '#libs/kube/kube-error';
import { keyOf, refOf, type Secret } from '#libs/kube/objects';
import { isMirrored, MIRRORED } from '#libs/translate/classes';
import { withoutContent } from '#libs/translate/config';
import { PRODUCED_PREFIX } from '#libs/translate/custom/object';
import type { CustomObject } from '#libs/translate/custom/references';
import { originKey } from '#libs/translate/metadata';
import type { Kind } from '../engine/kind.ts';
import { warn } from '../engine/refusals.ts';
import { NAMESPACES, SECRETS, type Watch } from '../engine/watches.ts';
import type { CustomKind } from './definitions.ts';
import { isShared, isUnlisted, keysReferredTo, onceListed } from './uses.ts';

const PRODUCED: Watch<Secret> = {
  resource: SECRETS.resource,
  keep: (secret) => (secret.metadata.name.startsWith(PRODUCED_PREFIX) ? withoutContent(secret) : undefined),
  clusterOf: ({ metadata }) => clusterIdIn(metadata.namespace ?? ''),
};

/** Brings up the Secrets that an operator has made for synced objects. Keys are those of the tenant's Secrets. */
export const producedSecrets: Kind = {
  name: 'produced-secrets',
  start(session, enqueue) {
    const producers = session.cluster.customKinds
      .filter(({ rule }) => rule.producedSecrets.length > 0)
      .map((kind) => ({ kind, index: keysReferredTo(kind, 'producedSecret') }));
    if (producers.length === 0) return { keys: () => [], reconcile: async () => undefined };
    const [made, mirrors, namespaces] = [session.copies(PRODUCED), session.watch(SECRETS), session.copies(NAMESPACES)];

    function tenantKeyOf({ metadata: { namespace = '', name } }: Secret): string {
      const copy = namespaces.reflector.get(namespace);
      return keyOf({ namespace: (copy && originKey(copy)) ?? 'default', name: name.slice(PRODUCED_PREFIX.length) });
    }
    const keys = (): string[] => made.all().map(tenantKeyOf);
    made.onChange((secret) => enqueue(tenantKeyOf(secret)));
    mirrors.onChange(({ metadata }) => ownerOf(keyOf(metadata)) && enqueue(keyOf(metadata)));
    for (const { kind, index } of producers) {
      session
        .watch(kind.watch)
        .onChange((object, { previous }) =>
          [...index(object), ...(previous ? index(previous) : [])].forEach((key) => enqueue(key)),
        );
      onceListed(session, kind, () => keys().forEach((key) => enqueue(key)));
    }

    function ownerOf(key: string): { kind: CustomKind; object: CustomObject } | undefined {
      return producers.flatMap(({ kind, index }) =>
        (isShared(session, kind) ? session.watch(kind.watch).by(index, key) : []).map((object) => ({ kind, object })),
      )[0];
    }

    async function reconcile(key: string): Promise<void> {
      const { namespace = '', name } = refOf(key);
      const source = made.reflector.get(
        keyOf({ namespace: superNamespace(session.scope.clusterId, namespace), name: PRODUCED_PREFIX + name }),
      );
      if (!source || producers.some(({ kind }) => isUnlisted(session, kind))) return;
      const [owner, mirror] = [ownerOf(key), mirrors.get(key)];
      const madeFor = mirror && isMirrored(mirror) ? mirror.metadata.ownerReferences?.[0]?.kind : undefined;
      // Of a kind that is not being synced, nothing says that the object is gone.
      if (!owner && madeFor && !producers.some(({ kind }) => kind.watch.resource.kind === madeFor)) return;
      // Some operators leave it behind, where the tenant could neither see nor delete it.
      if (!owner) return session.host.delete(SECRETS.resource, source.metadata);
      const { resource } = owner.kind.watch;
      if (mirror && !isMirrored(mirror))
        return warn(
          session,
          resource,
          owner.object,
          `The Secret "${name}" is yours, and is not overwritten. Delete it, or name another.`,
        );
      if (mirror && mirror.type !== source.type) return session.tenant.delete(SECRETS.resource, mirror.metadata);
      const { uid = '', name: ownerName } = owner.object.metadata;
      if (mirror?.data?.digest === source.data?.digest && mirror?.metadata.ownerReferences?.[0]?.uid === uid) return;
      const { type, data } = (await session.host.get(SECRETS.resource, source.metadata)) ?? {};
      const ownerReferences = [{ apiVersion: resource.apiVersion, kind: resource.kind, name: ownerName, uid }];
      const metadata = {
        ...mirror?.metadata,
        namespace,
        name,
        annotations: { ...mirror?.metadata.annotations, ...MIRRORED },
        ownerReferences,
      };
      const write = mirror ? session.tenant.replace.bind(session.tenant) : session.tenant.create.bind(session.tenant);
      const written = type && (await write(SECRETS.resource, { metadata, type, data }).catch(tolerate(404)));
      if (written) mirrors.remember(written);
    }

    return { keys, reconcile };
  },
};
