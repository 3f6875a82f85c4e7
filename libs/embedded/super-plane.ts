import { adminCertificate } from '#libs/control-plane/access';
import { extended, kubeconfigOf, pemFiles, type Plane, type Program } from '#libs/control-plane/program';
import { apiServer } from '#libs/control-plane/programs/api-server';
import { controllerManager } from '#libs/control-plane/programs/controller-manager';
import { etcd } from '#libs/control-plane/programs/etcd';

async function scheduler(plane: Plane): Promise<Program> {
  const config = {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    leaderElection: { leaderElect: false },
    clientConnection: { kubeconfig: 'scheduler.kubeconfig', qps: 2000, burst: 4000 },
  };
  const kubeconfig = kubeconfigOf(plane, await adminCertificate(plane.keys, 'system:kube-scheduler'));
  return {
    name: 'kube-scheduler',
    flags: { config: 'scheduler.json', 'secure-port': 0 },
    files: { 'scheduler.json': JSON.stringify(config), 'scheduler.kubeconfig': kubeconfig },
  };
}

/** The programs of the embedded super cluster's control plane. */
export async function describeSuperCluster(plane: Plane, hasNode: boolean): Promise<Program[]> {
  return [
    await etcd(plane),
    extended(await apiServer(plane), {
      flags: {
        'kubelet-certificate-authority': 'ca.crt',
        'enable-admission-plugins': 'NodeRestriction',
        // Without a node it listens on loopback, which no endpoint may name.
        'endpoint-reconciler-type': hasNode ? 'lease' : 'none',
      },
      files: pemFiles('kubelet-client', await adminCertificate(plane.keys, 'kube-apiserver-kubelet-client')),
    }),
    // With one node there is nowhere to evict a pod to, however long the machine has been busy or asleep.
    extended(await controllerManager(plane), { flags: { 'node-monitor-grace-period': '8760h' } }),
    await scheduler(plane),
  ];
}
