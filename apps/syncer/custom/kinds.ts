import { equivalent } from '#libs/domain/compare';
import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { describeError } from '#libs/runtime/errors';
import { isMirrored } from '#libs/translate/classes';
import { tenantDefinition } from '#libs/translate/custom/definition';
import { tenantCustomStatus, translateCustomObject } from '#libs/translate/custom/object';
import { namesIn } from '#libs/translate/custom/references';
import { Refusal } from '#libs/translate/refusal';
import { copiedKind, copyStatusUp } from '../engine/copied-kind.ts';
import type { Kind } from '../engine/kind.ts';
import { holdingHosts } from '../network/hosts.ts';
import type { CustomKind } from './definitions.ts';
import { isShared, isUnlisted, onceListed } from './uses.ts';

/** Puts each synced CRD into the virtual cluster, unless the tenant has its own. Keys are their names. */
export const customDefinitions: Kind = {
  name: 'definitions',
  start(session, enqueue) {
    const kinds = new Map(session.cluster.customKinds.map((kind) => [kind.rule.name, kind]));
    for (const [name, { definitionWatch }] of kinds) session.watch(definitionWatch).onChange(() => enqueue(name));

    async function reconcile(name: string): Promise<void> {
      const kind = kinds.get(name);
      if (!kind) return;
      const mirrors = session.watch(kind.definitionWatch);
      const mirror = mirrors.isSynced ? mirrors.get(name) : await session.tenant.get(mirrors.resource, { name });
      if (mirror && (!isMirrored(mirror) || mirror.metadata.deletionTimestamp)) return;
      await applyIfChanged(mirrors, tenantDefinition(kind.definition, mirror), mirror);
    }

    return { keys: () => kinds.keys(), reconcile };
  },
};

export function customObjects(kind: CustomKind): Kind {
  const { rule, watch, definition } = kind;
  const hasStatusSubresource = definition.spec.versions.some(
    ({ storage, subresources }) => storage && subresources?.status,
  );
  const copied = copiedKind(watch, (session, enqueue) => {
    const [sources, copies] = [session.watch(watch), session.copies(watch)];
    const enqueueAll = (): void => [...sources.keys(), ...copies.originKeys()].forEach((key) => enqueue(key));
    onceListed(session, kind, enqueueAll);
    return {
      holds: () => isUnlisted(session, kind) || (!copies.reflector.isSynced && !copies.reflector.failure),
      translate(source) {
        if (!isShared(session, kind)) return undefined;
        const { isSynced, failure } = copies.reflector;
        if (!isSynced)
          throw new Refusal(
            `vcm cannot read ${rule.name} in the shared cluster. Tell its operator: ${describeError(failure)}`,
          );
        return translateCustomObject(source, rule, session.scope);
      },
      guardWrite(wanted, copy, write) {
        const had = copy ? namesIn(copy, rule, 'host') : [];
        const added = namesIn(wanted, rule, 'host').filter((host) => !had.includes(host));
        return holdingHosts(session, added, write, kind.holders);
      },
      async copyUp(source, copy): Promise<void> {
        const status = tenantCustomStatus(source, copy, rule, session.scope);
        if (!status || equivalent(source.status, status)) return;
        if (hasStatusSubresource) await copyStatusUp(sources, source, status);
        else sources.remember(await session.tenant.replace(watch.resource, { ...source, status }));
      },
    };
  });
  return { ...copied, name: rule.name };
}
