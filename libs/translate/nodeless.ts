import type { Budget } from '#libs/contract/budgets';
import type { Node } from '#libs/kube/objects';
import { formatBytes } from '#libs/kube/quantity';
import { KUBELET_PORT } from './node.ts';

// The address is one for documentation. Calls to its kubelet's port are answered by the agent.
export const SOLE_NODE = { name: 'virtual-node', address: '192.0.2.1' };

/** What a nodeless cluster sees in place of all real nodes. */
export function soleNode({ cpu, memory, pods, gpus }: Budget, release: string, since: string): Node {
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
    architecture: '',
  };
  return {
    metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux' } },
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
      nodeInfo: { ...blank, operatingSystem: 'linux', kubeletVersion: `v${release}` },
      daemonEndpoints: { kubeletEndpoint: { Port: KUBELET_PORT } },
    },
  };
}

/** A message without the names and addresses of real nodes, or the taints that a scheduler quotes. */
export function withoutNodes(message: string, isRealNode: (nameOrAddress: string) => boolean): string {
  return message
    .replace(/(?<=taint) \{[^}]*\}/g, '')
    .replace(/\w(?:[\w.-]*\w)?/g, (word) => (isRealNode(word) ? SOLE_NODE.name : word));
}
