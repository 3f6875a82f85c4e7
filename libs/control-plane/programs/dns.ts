import { adminCertificate } from '../access.ts';
import { KUBECONFIG_CONTEXT, kubeconfigOf, type Plane, type Program } from '../program.ts';

/** A file beside the Corefile that says whom to answer. In a pod, its NetworkPolicy does. */
export const DNS_CLIENTS_FILE = 'dns-clients';

/** CoreDNS goes by the first rule that matches. Pods of a node on this very machine keep their own addresses. */
export function dnsClientRules(always: string[], thisMachine: string[], pods: string[]): string {
  const rule = (action: string, cidrs: string[]): string[] =>
    cidrs.length > 0 ? [`${action} net ${[...new Set(cidrs)].sort().join(' ')}`] : [];
  return [
    'acl {',
    ...rule('allow', always),
    ...rule('block', thisMachine),
    ...rule('allow', pods),
    'block',
    '}\n',
  ].join('\n');
}

export interface DnsSettings {
  dnsPort: number;
  /** The servers that answer for names outside the cluster. */
  dnsUpstreams: string[];
}

export async function dns(plane: Plane & DnsSettings): Promise<Program> {
  const { host, dnsPort, dnsUpstreams } = plane;
  const bind = plane.listensEverywhere ? '' : `bind ${host}\n  import ${DNS_CLIENTS_FILE}`;
  // Only outside names are cached: a new Service resolves at once.
  const corefile = `cluster.local:${dnsPort} in-addr.arpa:${dnsPort} ip6.arpa:${dnsPort} {
  ${bind}
  kubernetes cluster.local in-addr.arpa ip6.arpa {
    kubeconfig dns.kubeconfig ${KUBECONFIG_CONTEXT}
    pods insecure
  }
  loadbalance
}
.:${dnsPort} {
  ${bind}
  forward . ${dnsUpstreams.join(' ')} {
    max_concurrent 1000
  }
  cache 30
}
`;
  const kubeconfig = kubeconfigOf(plane, await adminCertificate(plane.keys, 'vcm:dns'));
  return { name: 'coredns', flags: { conf: 'Corefile' }, files: { Corefile: corefile, 'dns.kubeconfig': kubeconfig } };
}
