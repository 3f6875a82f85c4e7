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
      'cluster-signing-cert-file': 'ca.crt',
      'cluster-signing-key-file': 'ca.key',
      // By default it makes this directory under /usr.
      'flex-volume-plugin-dir': 'volume-plugins',
    },
    files: {
      'controllers.kubeconfig': kubeconfigOf(plane, user),
      'accounts.key': plane.keys.serviceAccounts.privateKey,
      ...pemFiles('ca', plane.keys.ca),
    },
  };
}
