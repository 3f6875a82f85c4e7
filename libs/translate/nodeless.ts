import type { Budget } from '#libs/contract/budgets';
import { formatBytes } from '#libs/contract/kube-quantity';
import type { Node } from '#libs/kube/objects';
import { HOSTNAME_LABEL, KUBELET_PORT } from './node.ts';

export const ARCHITECTURE_LABEL = 'kubernetes.io/arch';

// The address is one for documentation. Calls to its kubelet's port are answered by the agent.
export const SOLE_NODE = { name: 'virtual-node', address: '192.0.2.1' };

/** What a nodeless cluster sees in place of all real nodes. */
export function soleNode({ cpu, memory, pods, gpus }: Budget, release: string, since: string, architecture = ''): Node {
  const { name, address } = SOLE_NODE;
  const capacity = {
    cpu: Number.isInteger(cpu) ? String(cpu) : `${Math.round(cpu * 1000)}m`,
    memory: formatBytes(Math.round(memory)),
    pods: String(Math.floor(pods)),
    'nvidia.com/gpu': String(Math.floor(gpus)),
  };
  const blank = {
    machineID: '',
    systemUUID: '',
    bootID: '',
    kernelVersion: '',
    osImage: '',
    kubeProxyVersion: '',
    containerRuntimeVersion: '',
  };
  return {
    metadata: {
      name,
      labels: { [HOSTNAME_LABEL]: name, 'kubernetes.io/os': 'linux', [ARCHITECTURE_LABEL]: architecture },
    },
    status: {
      capacity,
      allocatable: capacity,
      addresses: [{ type: 'InternalIP', address }],
      conditions: [
        {
          type: 'Ready',
          status: 'True',
          reason: 'Nodeless',
          message: 'Its capacity is the quota',
          lastTransitionTime: since,
        },
      ],
      nodeInfo: { ...blank, architecture, operatingSystem: 'linux', kubeletVersion: `v${release}` },
      daemonEndpoints: { kubeletEndpoint: { Port: KUBELET_PORT } },
    },
  };
}

/** A message without the names and addresses of real nodes, or the taints that a scheduler quotes. */
export function withoutNodes(message: string, isRealNode: (nameOrAddress: string) => boolean): string {
  const hide = (word: string): string => (isRealNode(word) ? SOLE_NODE.name : word);
  return message
    .replace(/(?<=taint) \{[^}]*\}/g, '')
    .replace(/[\da-f]{1,4}(?:::?[\da-f]{1,4}){1,7}/g, hide)
    .replace(/\w(?:[\w.-]*\w)?/g, hide);
}
