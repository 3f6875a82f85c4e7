import { totalmem } from 'node:os';
import { kubeconfigOf, pemFiles, type Plane } from '#libs/control-plane/program';
import { issueCertificate } from '#libs/pki/certificates';
import type { AddressBlock } from '../address-block.ts';
import { CNI_DIR, CNI_PLUGIN } from './firewall/leases.ts';
import { CONTAINERD_SOCKET, HELPER_IMAGE } from './images.ts';
import { NODE_DIR } from './isolation.ts';

export const NODE_NAME = 'vcm-node';

const containerdConfig = (): string => `version = 2
root = "${NODE_DIR}/containerd"
state = "/run/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "${NODE_DIR}/${CONTAINERD_SOCKET}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${HELPER_IMAGE}"
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "${NODE_DIR}/${CNI_DIR}"
conf_dir = "${NODE_DIR}"
`;

/** Each pod has a link of its own to the node, so all its traffic passes the node's packet filter. */
function networkConfig({ podCidr }: AddressBlock): object {
  const ipam = { type: 'host-local', dataDir: `${NODE_DIR}/ipam`, subnet: podCidr, routes: [{ dst: '0.0.0.0/0' }] };
  return { cniVersion: '1.0.0', name: 'pods', plugins: [{ type: CNI_PLUGIN, ipam }] };
}

const KUBELET_CONFIG = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  authentication: { x509: { clientCAFile: 'ca.crt' } },
  tlsCertFile: 'kubelet.crt',
  tlsPrivateKeyFile: 'kubelet.key',
  containerRuntimeEndpoint: `unix://${NODE_DIR}/${CONTAINERD_SOCKET}`,
  podLogsDir: `${NODE_DIR}/pod-logs`,
  volumePluginDir: `${NODE_DIR}/volume-plugins`,
  cgroupDriver: 'cgroupfs',
  protectKernelDefaults: true,
  failSwapOn: false,
  makeIPTablesUtilChains: false,
  healthzPort: 0,
  maxPods: 250,
  podPidsLimit: 4096,
  seccompDefault: true,
  // Edits of ConfigMaps and Secrets reach containers this often.
  syncFrequency: '5s',
  // An image that was loaded from a file cannot be pulled again.
  imageGCHighThresholdPercent: 100,
  // We make room on its disk ourselves.
  evictionHard: { 'memory.available': '100Mi' },
  volumeStatsAggPeriod: '15s',
  // An image that was pulled with credentials runs only for a pod that has them. Loaded images run for all.
  featureGates: { KubeletEnsureSecretPulledImages: true },
  imagePullCredentialsVerificationPolicy: 'NeverVerifyPreloadedImages',
};

function proxyConfig({ podCidr }: AddressBlock): object {
  return {
    apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
    kind: 'KubeProxyConfiguration',
    clientConnection: { kubeconfig: `${NODE_DIR}/proxy.kubeconfig` },
    hostnameOverride: NODE_NAME,
    clusterCIDR: podCidr,
    mode: 'nftables',
    nftables: { minSyncPeriod: '100ms' },
    // The size of the connection table is a setting of the whole machine.
    conntrack: { maxPerCore: 0 },
    healthzBindAddress: '127.0.0.1:10256',
  };
}

/** The files that containerd, the kubelet and kube-proxy read. */
export async function nodeFiles(
  plane: Plane,
  block: AddressBlock,
  podsMemory = totalmem(),
): Promise<Record<string, string>> {
  const { keys } = plane;
  const kubelet = await issueCertificate(keys.ca, {
    commonName: `system:node:${NODE_NAME}`,
    organization: 'system:nodes',
  });
  return {
    'containerd.toml': containerdConfig(),
    'pods.conflist': JSON.stringify(networkConfig(block)),
    'kubelet.yaml': JSON.stringify({ ...KUBELET_CONFIG, systemReserved: { memory: String(totalmem() - podsMemory) } }),
    'kubelet.kubeconfig': kubeconfigOf(plane, kubelet),
    'proxy.yaml': JSON.stringify(proxyConfig(block)),
    'proxy.kubeconfig': kubeconfigOf(plane, await issueCertificate(keys.ca, { commonName: 'system:kube-proxy' })),
    'ca.crt': keys.ca.cert,
    ...pemFiles('kubelet', await issueCertificate(keys.ca, { commonName: NODE_NAME, hosts: [block.nodeIp] })),
  };
}
