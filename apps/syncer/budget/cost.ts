import { addAmounts, type Amounts } from '#libs/contract/budgets';
import { keyOf, type KubeObject } from '#libs/kube/objects';
import type { Resource } from '#libs/kube/resources';
import { ONE_OBJECT } from '#libs/translate/costs';
import { originOf } from '#libs/translate/metadata';
import type { Watch } from '../engine/watches.ts';

/** What the syncer makes for its own purposes costs the tenant nothing. */
function costOf<T extends KubeObject>({ cost }: Watch<T>, copy: T | undefined): Amounts {
  return copy && originOf(copy) ? (cost?.(copy) ?? ONE_OBJECT) : {};
}

export function changeInCost<T extends KubeObject>(watch: Watch<T>, from: T | undefined, to: T | undefined): Amounts {
  return addAmounts(costOf(watch, to), costOf(watch, from), -1);
}

export const budgetKey = ({ resource }: { resource: Resource }, { metadata }: KubeObject): string =>
  `${resource.kind} ${keyOf(metadata)}`;
