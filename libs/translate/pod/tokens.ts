import { tokenSecretName } from '#libs/domain/names';
import type { Pod } from '#libs/kube/objects';
import { containersOf, type PodStep } from './step.ts';

export interface TokenRequest {
  /** Its key in the pod's token Secret. */
  key: string;
  audience?: string;
  seconds: number;
}

const tokenKey = (volume: string, index: number): string => `${volume}.${index}`;

export function tokenRequestsOf({ spec }: Pod): TokenRequest[] {
  return (spec.volumes ?? []).flatMap(({ name, projected }) =>
    (projected?.sources ?? []).flatMap(({ serviceAccountToken: asked }, index) =>
      asked ? [{ key: tokenKey(name, index), audience: asked.audience, seconds: asked.expirationSeconds ?? 3600 }] : [],
    ),
  );
}

/** The kubelet would mount a token of the super cluster. Each projection reads the tenant's from a Secret instead. */
export const withTenantToken: PodStep = ({ spec }, { metadata }) => {
  spec.automountServiceAccountToken = false;
  spec.serviceAccountName = spec.serviceAccount = undefined;
  // The kubelet gives a token to the one user that a pod runs as. A Secret's files stay root's.
  const { runAsUser, fsGroup } = spec.securityContext ?? {};
  const [user, ...otherUsers] = new Set(containersOf(spec).map((each) => each.securityContext?.runAsUser ?? runAsUser));
  const mode = user && otherUsers.length === 0 && fsGroup === undefined ? 0o644 : undefined;
  for (const { name, projected } of spec.volumes ?? []) {
    if (!projected) continue;
    projected.sources = projected.sources?.map((source, index) => {
      const path = source.serviceAccountToken?.path;
      if (path === undefined) return source;
      return {
        secret: { name: tokenSecretName(metadata.uid ?? ''), items: [{ key: tokenKey(name, index), path, mode }] },
      };
    });
  }
};
