import type { Amounts } from '#libs/contract/budgets';
import { equivalent } from '#libs/domain/compare';
import { isOwnedBy } from '#libs/domain/ownership';
import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { keyOf, type KubeObject } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import { originUid } from '#libs/translate/metadata';
import { Refusal } from '#libs/translate/refusal';
import { withinBudget } from '../budget/within-budget.ts';
import { ensureSuperNamespace } from '../kinds/namespaces.ts';
import { NotYet, type Enqueue, type Kind } from './kind.ts';
import { deleteOrphan } from './orphans.ts';
import { asRefusal, reportingRefusal } from './refusals.ts';
import type { Session } from './session.ts';
import type { Watch } from './watches.ts';

/** What is particular to one kind that is copied down. */
export interface CopyRules<T> {
  /** What must be done before the copy can be described. */
  prepare?: (source: T, copy: T | undefined) => Promise<void>;
  /** The copy that there should be, or undefined for none. It may throw a Refusal. */
  translate: (source: T, copy: T | undefined) => T | undefined;
  /** True to leave things as they are for now. */
  holds?: (key: string, source: T | undefined, copy: T | undefined) => boolean;
  /** The part of a change's cost that the budget has counted already. */
  credit?: (wanted: T, copy: T | undefined) => Amounts;
  /** Stands round the writing of a copy, and may refuse it. */
  guardWrite?: (wanted: T, copy: T | undefined, write: () => Promise<T>) => Promise<T>;
  /** Brings back what the super cluster has made of the copy. */
  copyUp?: (source: T, copy: T) => Promise<void>;
  /** Shows a refusal in the object's status. It is reported by an event in any case. */
  onRefusal?: (source: T, copy: T | undefined) => Promise<void>;
}

/** Never adopts what the super cluster's own controllers have made under the same name. */
export async function requireFreeName<T extends KubeObject>(
  session: Session,
  store: Reflector<T>,
  wanted: T,
): Promise<void> {
  const { name } = wanted.metadata;
  const taken = await session.host.get(store.resource, wanted.metadata);
  if (!taken) return;
  if (isOwnedBy(taken, session.scope)) throw new NotYet(`The cache does not have ${name} yet`);
  throw new Refusal(`The name "${name}" is used by a ${store.resource.kind} of the shared cluster. Choose another.`);
}

/** Writes a status to the tenant's object, unless that has it. */
export async function copyStatusUp<T extends KubeObject & { status?: object }>(
  sources: Reflector<T>,
  source: T,
  status: T['status'],
): Promise<void> {
  if (equivalent(source.status, status)) return;
  sources.remember(await sources.client.replace(sources.resource, { ...source, status }, 'status'));
}

/** A kind whose namespaced objects each have one copy in the super cluster. */
export function copiedKind<T extends KubeObject>(
  watch: Watch<T>,
  setUp: (session: Session, enqueue: Enqueue) => CopyRules<T>,
): Kind {
  const { resource } = watch;
  const start: Kind['start'] = (session, enqueue) => {
    const sources = session.watch(watch);
    const copies = session.copies(watch);
    const rules = setUp(session, enqueue);
    sources.onChange(({ metadata }) => enqueue(keyOf(metadata)));
    copies.onOriginChange(enqueue);

    async function bodyOf(source: T, wanted: T, copy: T | undefined): Promise<T> {
      await ensureSuperNamespace(session, source.metadata.namespace ?? '');
      if (!copy && wanted.metadata.name === source.metadata.name)
        await requireFreeName(session, copies.reflector, wanted);
      if (!watch.keep) return wanted;
      const whole = await session.tenant.get(resource, source.metadata);
      const body = whole && rules.translate(whole, copy);
      if (!body) throw new NotYet('The object has just been deleted');
      return body;
    }

    async function copyDown(source: T, copy: T | undefined): Promise<void> {
      await rules.prepare?.(source, copy);
      const wanted = rules.translate(source, copy);
      if (!wanted) return copy && session.host.delete(resource, copy.metadata);
      const change = {
        wanted,
        current: copy,
        credit: rules.credit?.(wanted, copy),
        retry: () => enqueue(keyOf(source.metadata)),
      };
      const apply = (): Promise<T> =>
        applyIfChanged(copies.reflector, wanted, copy, () => bodyOf(source, wanted, copy));
      const write = (): Promise<T> =>
        withinBudget(session, watch, change, apply).catch(asRefusal(session, source.metadata.namespace));
      const written = await (rules.guardWrite?.(wanted, copy, write) ?? write());
      await rules.copyUp?.(source, written);
    }

    async function reconcile(key: string): Promise<void> {
      const source = sources.get(key);
      const copy = copies.of(key);
      if (rules.holds?.(key, source, copy)) return;
      // Names get reused. A copy without a uid is a reservation, which the object of its name takes over.
      const isOrphan = copy && (!source || source.metadata.uid !== (originUid(copy) ?? source.metadata.uid));
      if (isOrphan) return deleteOrphan(session, copies.reflector, copy);
      if (!source) return;
      await copyDown(source, copy).catch(async (error: unknown) => {
        if (error instanceof Refusal) await rules.onRefusal?.(source, copy);
        return reportingRefusal(session, resource, source)(error);
      });
    }

    return { keys: () => [...sources.keys(), ...copies.originKeys()], reconcile };
  };
  return { name: resource.plural, start };
}
