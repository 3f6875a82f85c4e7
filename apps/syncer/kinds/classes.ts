import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { hasStatus } from '#libs/kube/kube-error';
import type { IngressClass, KubeObject, PriorityClass, RuntimeClass, StorageClass } from '#libs/kube/objects';
import {
  INGRESS_CLASSES,
  PRIORITY_CLASSES,
  RUNTIME_CLASSES,
  STORAGE_CLASSES,
  type Resource,
} from '#libs/kube/resources';
import { isMirrored, isOffered, tenantClass, withoutNodeLabels } from '#libs/translate/classes';
import type { Kind } from '../engine/kind.ts';
import type { Watch } from '../engine/watches.ts';

/** A kind of class, watched whole in a virtual cluster, and only where it is offered in the super cluster. */
interface Classes<T extends KubeObject> {
  all: Watch<T>;
  offered: Watch<T>;
}

function classes<T extends KubeObject>(resource: Resource<T>, offeredByDefault: boolean): Classes<T> {
  return {
    all: { resource },
    offered: { resource, keep: (each) => (isOffered(each, offeredByDefault) ? each : undefined) },
  };
}

export const STORAGE: Classes<StorageClass> = classes(STORAGE_CLASSES, true);
export const INGRESS: Classes<IngressClass> = classes(INGRESS_CLASSES, true);
export const RUNTIME: Classes<RuntimeClass> = classes(RUNTIME_CLASSES, true);
export const PRIORITY: Classes<PriorityClass> = classes(PRIORITY_CLASSES, false);

/** Shows the offered classes in the virtual cluster. One that the tenant made under the same name is left alone. */
function mirrored<T extends KubeObject>({ all, offered }: Classes<T>): Kind {
  const start: Kind['start'] = (session, enqueue) => {
    const onChange = ({ metadata }: T): void => enqueue(metadata.name);
    const sources = session.shared(offered, onChange);
    const mirrors = session.watch(all);
    mirrors.onChange(onChange);

    async function reconcile(name: string): Promise<void> {
      const real = sources.get(name);
      const source = real && session.scope.nodeView === 'nodeless' ? withoutNodeLabels(real) : real;
      const mirror = mirrors.get(name);
      if (mirror && !isMirrored(mirror)) return;
      try {
        if (source) await applyIfChanged(mirrors, tenantClass(source, mirror) as T, mirror);
        else if (mirror) await session.tenant.delete(all.resource, mirror.metadata);
      } catch (error) {
        // Most fields of a class are immutable: the operator recreated it, and so must we.
        if (!mirror || !hasStatus(error, 422)) throw error;
        await session.tenant.delete(all.resource, mirror.metadata);
      }
    }

    return { keys: () => [...sources.keys(), ...mirrors.keys()], reconcile };
  };
  return { name: all.resource.plural, start };
}

export const classKinds = [mirrored(STORAGE), mirrored(INGRESS), mirrored(RUNTIME), mirrored(PRIORITY)];
