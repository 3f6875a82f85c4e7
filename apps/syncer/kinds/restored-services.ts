import { hasStatus } from '#libs/kube/kube-error';
import { keyOf } from '#libs/kube/objects';
import { isPlaceholder, restoredForms } from '#libs/translate/restored-service';
import type { Kind } from '../engine/kind.ts';
import { asRefusal, reportingRefusal } from '../engine/refusals.ts';
import { SERVICES } from '../engine/watches.ts';

/** Turns the placeholders of a restore back into Services. The Service hook gives each its address. */
export const restoredServices: Kind = {
  name: 'restored-services',
  start(session) {
    const sources = session.watch(SERVICES);

    async function restore(key: string): Promise<void> {
      const source = sources.get(key);
      if (!source || !isPlaceholder(source)) return;
      let refusal: unknown;
      for (const form of restoredForms(source)) {
        try {
          return void sources.remember(await session.tenant.replace(SERVICES.resource, form));
        } catch (error) {
          if (!hasStatus(error, 403, 422)) throw error;
          refusal = error;
        }
      }
      await Promise.reject(refusal)
        .catch(asRefusal(session, undefined))
        .catch(reportingRefusal(session, SERVICES.resource, source));
    }

    return {
      keys: () =>
        sources
          .values()
          .filter(isPlaceholder)
          .map(({ metadata }) => keyOf(metadata)),
      reconcile: restore,
    };
  },
};
