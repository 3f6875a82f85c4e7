import type { AddOnStatus, AddOnUse } from '#libs/contract/add-ons';
import { digest } from './names.ts';

export type ObjectId = { apiVersion: string; kind: string; namespace?: string; name: string };

/** What has been done in a cluster for one add-on. It is recorded before each change, so that it can be undone. */
export type AddOnState = {
  version: string;
  /** Of the use that was last installed, or that last failed. */
  digest?: string;
  error?: string;
  /** What its manifests may have made. */
  objects: ObjectId[];
  /** Where its Helm release may be. */
  releaseNamespace?: string;
};

export const digestOfUse = (use: AddOnUse): string => digest(JSON.stringify(use));

export function addOnStatuses(uses: AddOnUse[], states: Record<string, AddOnState | undefined>): AddOnStatus[] {
  const wanted = uses.map((use): AddOnStatus => {
    const { name, version } = use;
    const state = Object.hasOwn(states, name) ? states[name] : undefined;
    if (state?.digest !== digestOfUse(use)) return { name, version, state: 'Pending' };
    return { name, version, state: state.error ? 'Failed' : 'Installed', message: state.error };
  });
  const unwanted = Object.keys(states).filter((name) => !uses.some((use) => use.name === name));
  return [
    ...wanted,
    ...unwanted.map((name): AddOnStatus => ({
      name,
      version: states[name]?.version ?? '',
      state: 'Removing',
      message: states[name]?.error,
    })),
  ];
}
