import { minorOf } from '#libs/contract/versions';
import { issueCertificate, trustedBy } from '#libs/pki/certificates';
import { TOKEN_ISSUER } from '#libs/pki/service-account-token';
import { FRONT_PROXY_NAME, frontProxyCertificate, SERVER_NAME } from '../access.ts';
import { extended, pemFiles, type Flags, type Plane, type Program } from '../program.ts';
import { etcdAccess } from './etcd.ts';

const NAMES = [SERVER_NAME, 'kubernetes.default', 'kubernetes.default.svc', 'kubernetes.default.svc.cluster.local'];

/** These features, from 1.34 on, need progress notifications that etcd 3.4 lacks. */
function oldEtcdFlags(release: string): Flags {
  return minorOf(release) >= 34 ? { 'feature-gates': 'WatchList=false,SizeBasedListCostEstimate=false' } : {};
}

function encryptionConfig(secret: string): string {
  return JSON.stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources: ['secrets'], providers: [{ secretbox: { keys: [{ name: 'key1', secret }] } }] }],
  });
}

export async function apiServer(plane: Plane): Promise<Program> {
  const { release, keys, serviceCidr, apiIp, host, listensEverywhere, apiPort } = plane;
  const serving = await issueCertificate(keys.ca, { commonName: 'kube-apiserver', hosts: [...NAMES, apiIp, host] });
  const program: Program = {
    name: 'kube-apiserver',
    flags: {
      'bind-address': listensEverywhere ? '0.0.0.0' : host,
      'advertise-address': listensEverywhere ? apiIp : host,
      'secure-port': apiPort,
      'service-cluster-ip-range': serviceCidr,
      'tls-cert-file': 'serving.crt',
      'tls-private-key-file': 'serving.key',
      'client-ca-file': 'ca.crt',
      'authorization-mode': 'Node,RBAC',
      'allow-privileged': true,
      'service-account-issuer': TOKEN_ISSUER,
      'service-account-key-file': 'accounts.pub',
      'service-account-signing-key-file': 'accounts.key',
      'encryption-provider-config': 'encryption.json',
      'kubelet-client-certificate': 'kubelet-client.crt',
      'kubelet-client-key': 'kubelet-client.key',
      'kubelet-preferred-address-types': 'InternalIP',
      'requestheader-client-ca-file': 'front-proxy-ca.crt',
      'requestheader-allowed-names': FRONT_PROXY_NAME,
      'requestheader-username-headers': 'X-Remote-User',
      'requestheader-group-headers': 'X-Remote-Group',
      'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
      'proxy-client-cert-file': 'front-proxy.crt',
      'proxy-client-key-file': 'front-proxy.key',
      profiling: false,
      ...oldEtcdFlags(release),
    },
    files: {
      'ca.crt': trustedBy(keys.ca),
      'front-proxy-ca.crt': trustedBy(keys.frontProxyCa),
      'accounts.pub': keys.serviceAccounts.publicKey + (keys.serviceAccounts.formerPublicKey ?? ''),
      'accounts.key': keys.serviceAccounts.privateKey,
      'encryption.json': encryptionConfig(keys.secretsKey),
      ...pemFiles('serving', serving),
      ...pemFiles('front-proxy', await frontProxyCertificate(keys)),
    },
  };
  return extended(program, await etcdAccess(plane.etcdRing));
}
