import { originKey } from '#libs/translate/metadata';
import type { Kind } from '../engine/kind.ts';
import { NAMESPACES } from '../engine/watches.ts';

const WHOLE_MAP = 'all';

/** Records the super namespaces in Postgres, for the REST API. Syncing goes on while that fails. */
export const namespaceMap: Kind = {
  name: 'namespace-map',
  start(session, enqueue) {
    const copies = session.copies(NAMESPACES);
    const { clusterId } = session.scope;
    const { namespaces } = session.syncer.database;
    const unsaved = new Set<string>();
    let saved: Set<string> | undefined;
    copies.onChange((copy, { current, previous }) => {
      const name = originKey(copy);
      if (!name || (current && previous)) return;
      unsaved.add(name);
      enqueue(WHOLE_MAP);
    });

    async function reconcile(): Promise<void> {
      if (!saved) {
        saved = new Set(await namespaces.namesOf(clusterId));
        for (const name of [...saved, ...copies.originKeys()]) unsaved.add(name);
      }
      const known = saved;
      const changed = [...unsaved].map((name) => ({ name, superName: copies.of(name)?.metadata.name ?? '' }));
      const added = changed.filter(({ name, superName }) => superName && !known.has(name));
      const removed = changed.filter(({ name, superName }) => !superName && known.has(name)).map(({ name }) => name);
      unsaved.clear();
      // After a failure, nothing is taken for granted about the table.
      saved = undefined;
      await namespaces.change(clusterId, added, removed);
      for (const { name } of added) known.add(name);
      for (const name of removed) known.delete(name);
      saved = known;
    }

    return { keys: () => [WHOLE_MAP], reconcile };
  },
};
