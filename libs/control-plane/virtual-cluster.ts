import { issueCertificate, type KeyPair } from '#libs/pki/certificates';
import { lean } from './lean.ts';
import { extended, pemFiles, type Plane, type Program } from './program.ts';
import { apiServer } from './programs/api-server.ts';
import { controllerManager } from './programs/controller-manager.ts';
import { dns, type DnsSettings } from './programs/dns.ts';
import { etcd } from './programs/etcd.ts';

export interface VirtualPlane extends Plane, DnsSettings {
  id: string;
  /** Every outgoing call of the API server goes through the agent. */
  agent: { url: string; authority: KeyPair };
}

// Their work is the super cluster's, and they would fight it.
const CONTROLLERS_OFF = [
  'cloud-node-lifecycle-controller',
  'node-ipam-controller',
  'node-lifecycle-controller',
  'node-route-controller',
  'persistentvolume-attach-detach-controller',
  'persistentvolume-binder-controller',
  'persistentvolume-expander-controller',
  'service-lb-controller',
  'ttl-controller',
];

function egressConfig(url: string): string {
  const tlsConfig = { caBundle: 'agent-ca.crt', clientCert: 'kubelet-client.crt', clientKey: 'kubelet-client.key' };
  const connection = { proxyProtocol: 'HTTPConnect', transport: { tcp: { url, tlsConfig } } };
  return JSON.stringify({
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: ['controlplane', 'cluster'].map((name) => ({ name, connection })),
  });
}

/** The super cluster enforces this level in any case. Here it is only the default, so that users hear of it at once. */
const ADMISSION_CONFIG = JSON.stringify({
  apiVersion: 'apiserver.config.k8s.io/v1',
  kind: 'AdmissionConfiguration',
  plugins: [
    {
      name: 'PodSecurity',
      configuration: {
        apiVersion: 'pod-security.admission.config.k8s.io/v1',
        kind: 'PodSecurityConfiguration',
        defaults: { enforce: 'baseline', warn: 'baseline' },
      },
    },
  ],
});

async function tenantApiServer(plane: VirtualPlane): Promise<Program> {
  const { url, authority } = plane.agent;
  return extended(await apiServer(plane), {
    flags: {
      'egress-selector-config-file': 'egress.json',
      'admission-control-config-file': 'admission.json',
      // The syncer keeps the endpoints of `kubernetes`, and the super cluster chooses node ports.
      'endpoint-reconciler-type': 'none',
      'service-node-port-range': '1-65535',
      // It would taint each new vNode, for a controller that does not run here to untaint.
      'disable-admission-plugins': 'TaintNodesByCondition',
    },
    files: {
      'egress.json': egressConfig(url),
      'admission.json': ADMISSION_CONFIG,
      'agent-ca.crt': authority.cert,
      ...pemFiles('kubelet-client', await issueCertificate(authority, { commonName: plane.id })),
    },
  });
}

/** The programs of a virtual cluster, with their flags and files. */
export async function describeVirtualCluster(plane: VirtualPlane): Promise<Program[]> {
  const controllers = ['*', ...CONTROLLERS_OFF.map((name) => `-${name}`)];
  return [
    await etcd(plane),
    await tenantApiServer(plane),
    extended(await controllerManager(plane), { flags: { controllers } }),
    await dns(plane),
  ].map(lean);
}
