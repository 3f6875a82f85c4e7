import { adminCertificate } from '../access.ts';
import { KUBECONFIG_CONTEXT, kubeconfigOf, type Plane, type Program } from '../program.ts';

export interface DnsSettings {
  dnsPort: number;
  /** The servers that answer for names outside the cluster. */
  dnsUpstreams: string[];
}

export async function dns(plane: Plane & DnsSettings): Promise<Program> {
  const { host, dnsPort, dnsUpstreams } = plane;
  const bind = plane.listensEverywhere ? '' : `bind ${host}`;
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
