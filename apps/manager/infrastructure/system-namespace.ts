import type { ClusterNetwork, ClusterRecord } from '#libs/domain/cluster';
import { systemNamespace } from '#libs/domain/names';
import { isOwnedBy, ownerLabels } from '#libs/domain/ownership';
import type { Namespace } from '#libs/kube/objects';
import { NAMESPACES, SERVICES } from '#libs/kube/resources';
import { POD_SECURITY_LABELS } from '#libs/translate/namespace';
import type { SystemService } from '#libs/translate/service';
import { claimAnnotations } from './claims.ts';
import { ownerOf, type Context } from './context.ts';
import { serviceCidrOf } from './service-cidr.ts';

async function ensureNamespace(context: Context, record: ClusterRecord): Promise<Namespace> {
  const { system, host } = context;
  const [name, owner] = [systemNamespace(record.id), ownerOf(context, record)];
  const existing = (await system.get(NAMESPACES, { name })) ?? (await host.get(NAMESPACES, { name }));
  if (existing && !isOwnedBy(existing, owner)) throw new Error(`The super cluster's namespace ${name} is not ours`);
  const labels = { ...ownerLabels(owner), ...POD_SECURITY_LABELS };
  return system.ensure(NAMESPACES, { metadata: { name, labels, annotations: claimAnnotations(record) } });
}

/**
 * Makes the super namespace with the Services by which pods reach their API server and DNS. A Service that has been
 * deleted gets its address again.
 */
export async function ensureNetwork(context: Context, record: ClusterRecord): Promise<ClusterNetwork> {
  const { system, host, driver } = context;
  const { network: known, highAvailability } = record;
  const namespace = (await ensureNamespace(context, record)).metadata.name;
  const allocate = async (name: SystemService, clusterIP: string | undefined): Promise<string> => {
    const metadata = { name, namespace, labels: ownerLabels(ownerOf(context, record)) };
    const spec = { clusterIP, ...driver.routing(name, highAvailability) };
    return (await system.ensure(SERVICES, { metadata, spec })).spec.clusterIP ?? '';
  };
  const [serviceCidr, apiIp, dnsIp] = await Promise.all([
    known?.serviceCidr ?? serviceCidrOf(host, namespace),
    allocate('api', known?.apiIp),
    allocate('dns', known?.dnsIp),
  ]);
  return { serviceCidr, apiIp, dnsIp };
}
