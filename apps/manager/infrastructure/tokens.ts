import type { ClusterRecord } from '#libs/domain/cluster';
import { KubeError } from '#libs/kube/kube-error';
import { keyOf } from '#libs/kube/objects';
import { SECRETS } from '#libs/kube/resources';
import { accountIn } from '#libs/pki/service-account-token';
import { withTenantClient } from '#libs/tenant/client';
import type { Context } from './context.ts';

const TOKEN_SECRETS = { fieldSelector: 'type=kubernetes.io/service-account-token' };

/** The token controller fills in a Secret that has lost its token. Resolves to those that could not be changed. */
export function reissueTokens({ directory }: Context, record: ClusterRecord): Promise<string[]> {
  const current = { ...directory.keysOf(record).serviceAccounts, formerPublicKey: undefined };
  return withTenantClient(directory, record, async (tenant) => {
    const skipped: string[] = [];
    for (const { metadata, data } of await tenant.list(SECRETS, TOKEN_SECRETS)) {
      if (!data?.token || (await accountIn(atob(data.token), current))) continue;
      await tenant.patch(SECRETS, metadata, { data: { token: null, 'ca.crt': null } }).catch((error: unknown) => {
        if (!(error instanceof KubeError)) throw error;
        skipped.push(keyOf(metadata));
      });
    }
    return skipped;
  });
}
