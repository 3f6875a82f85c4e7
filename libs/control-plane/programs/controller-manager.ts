import { trustedBy } from '#libs/pki/certificates';
import { adminCertificate } from '../access.ts';
import { kubeconfigOf, pemFiles, type Plane, type Program } from '../program.ts';

export async function controllerManager(plane: Plane): Promise<Program> {
  const user = await adminCertificate(plane.keys, 'system:kube-controller-manager');
  return {
    name: 'kube-controller-manager',
    flags: {
      kubeconfig: 'controllers.kubeconfig',
      'kube-api-qps': 1000,
      'kube-api-burst': 2000,
      'leader-elect': false,
      'secure-port': 0,
      'root-ca-file': 'ca.crt',
      'service-account-private-key-file': 'accounts.key',
      'cluster-signing-cert-file': 'signer.crt',
      'cluster-signing-key-file': 'signer.key',
      // By default it makes this directory under /usr.
      'flex-volume-plugin-dir': 'volume-plugins',
    },
    files: {
      'controllers.kubeconfig': kubeconfigOf(plane, user),
      'accounts.key': plane.keys.serviceAccounts.privateKey,
      'ca.crt': trustedBy(plane.keys.ca),
      ...pemFiles('signer', plane.keys.ca),
    },
  };
}
