import type { KubeClient } from '#libs/kube/client';
import { hasStatus } from '#libs/kube/kube-error';
import { SERVICE_CIDRS, SERVICES } from '#libs/kube/resources';

// An address that is set aside for documentation, and so in no cluster's range.
const OUT_OF_RANGE = '203.0.113.255';

/** The super cluster's range of Service addresses. Before 1.33, only an error message tells it. */
export async function serviceCidrOf(host: KubeClient, namespace: string): Promise<string> {
  const declared = (await host.get(SERVICE_CIDRS, { name: 'kubernetes' }))?.spec.cidrs?.[0];
  if (declared) return declared;
  const probe = { metadata: { name: 'probe', namespace }, spec: { clusterIP: OUT_OF_RANGE, ports: [{ port: 1 }] } };
  const error: unknown = await host.create(SERVICES, probe, { dryRun: 'All' }).catch((thrown: unknown) => thrown);
  const quoted = hasStatus(error, 422) && /valid IPs is (\S+\/\d+)/.exec(error.message)?.[1];
  if (!quoted) throw new Error("Cannot find out the super cluster's range of Service addresses", { cause: error });
  return quoted;
}
