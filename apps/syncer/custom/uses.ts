import { keyOf } from '#libs/kube/objects';
import type { Indexer } from '#libs/kube/store';
import { isMirrored } from '#libs/translate/classes';
import { namesIn, type CustomObject, type Meaning } from '#libs/translate/custom/references';
import type { Session } from '../engine/session.ts';
import type { CustomKind } from './definitions.ts';

/** A tenant that has installed the CRD itself runs its own operator. */
export function isShared(session: Session, { rule, definitionWatch }: CustomKind): boolean {
  const installed = session.watch(definitionWatch).get(rule.name);
  return installed !== undefined && isMirrored(installed);
}

/** Whether it is not yet known what objects of this kind there are. */
export function isUnlisted(session: Session, kind: CustomKind): boolean {
  const definitions = session.watch(kind.definitionWatch);
  return !definitions.isSynced || (isShared(session, kind) && !session.watch(kind.watch).isSynced);
}

export function onceListed(session: Session, kind: CustomKind, listener: () => void): void {
  for (const { synced } of [
    session.watch(kind.definitionWatch),
    session.watch(kind.watch),
    session.copies(kind.watch).reflector,
  ]) {
    void synced.then(listener);
  }
  session.watch(kind.definitionWatch).onChange(listener);
}

export const keysReferredTo =
  ({ rule }: CustomKind, meaning: Meaning): Indexer<CustomObject> =>
  (object) =>
    namesIn(object, rule, meaning).map((name) => keyOf({ namespace: object.metadata.namespace, name }));
