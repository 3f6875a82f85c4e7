import { isOwnedBy } from '#libs/domain/ownership';
import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { tolerate } from '#libs/kube/kube-error';
import type { Namespace } from '#libs/kube/objects';
import { SERVICE_ACCOUNTS } from '#libs/kube/resources';
import { translateNamespace } from '#libs/translate/namespace';
import { Refusal } from '#libs/translate/refusal';
import { withinBudget } from '../budget/within-budget.ts';
import { NotYet, type Kind } from '../engine/kind.ts';
import { asRefusal, reportingRefusal } from '../engine/refusals.ts';
import type { Session } from '../engine/session.ts';
import { NAMESPACES } from '../engine/watches.ts';

// A namespace is often deleted and made again at once. Its copy, empty by then, is kept a while so that it need not wait.
const LINGER_MS = 10_000;

export const namespaces: Kind = {
  name: 'namespaces',
  start(session, enqueue) {
    const { resource } = NAMESPACES;
    const sources = session.watch(NAMESPACES);
    const copies = session.copies(NAMESPACES);
    const goneAt = new Map<string, number>();
    sources.onChange(({ metadata }) => enqueue(metadata.name));
    copies.onOriginChange(enqueue);

    async function create(wanted: Namespace, retry: () => void): Promise<void> {
      const { name } = wanted.metadata;
      const taken = await session.host.get(resource, { name });
      if (taken && !isOwnedBy(taken, session.scope)) {
        throw new Refusal(
          `The shared cluster has a namespace ${name} that is not this cluster's. Choose another name.`,
        );
      }
      await withinBudget(session, NAMESPACES, { wanted, current: taken, retry }, () =>
        applyIfChanged(copies.reflector, wanted, taken),
      );
      // No pod is admitted without this account, and the super cluster's controller may be slow to make it.
      const account = { metadata: { name: 'default', namespace: name }, automountServiceAccountToken: false };
      await session.host.create(SERVICE_ACCOUNTS, account).catch(tolerate(409));
    }

    async function retire(name: string, copy: Namespace): Promise<void> {
      const afterMs = goneAt.getOrInsert(name, Date.now()) + LINGER_MS - Date.now();
      if (afterMs > 0) enqueue(name, { afterMs });
      else await session.host.delete(resource, copy.metadata);
    }

    async function reconcile(name: string): Promise<void> {
      // Asked for a namespace that is newer than the cache, or about to delete one: only the live cluster can tell.
      const source = sources.get(name) ?? (await session.tenant.get(resource, { name }));
      const copy = copies.of(name);
      if (source || !copy) goneAt.delete(name);
      if (copy?.metadata.deletionTimestamp) return;
      if (!source) return copy && retire(name, copy);
      const wanted = translateNamespace(source, session.scope);
      await (copy ? applyIfChanged(copies.reflector, wanted, copy) : create(wanted, () => enqueue(name)))
        .catch(asRefusal(session, name))
        .catch(reportingRefusal(session, resource, source));
    }

    return { keys: () => [...sources.keys(), ...copies.originKeys()], reconcile };
  },
};

/** Resolves once objects can be put into the copy of a tenant's namespace. */
export async function ensureSuperNamespace(session: Session, name: string): Promise<void> {
  await session.converge(namespaces, name);
  const copy = session.copies(NAMESPACES).of(name);
  if (!copy || copy.metadata.deletionTimestamp) throw new NotYet(`The copy of the namespace ${name} is not ready`);
}
