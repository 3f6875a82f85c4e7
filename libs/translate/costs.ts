import { addAmounts, type Amounts, type BudgetItem } from '#libs/contract/budgets';
import { parseQuantity } from '#libs/contract/kube-quantity';
import type { Claim, ConfigMap, Labels, Namespace, Pod, Service } from '#libs/kube/objects';
import { originOf } from './metadata.ts';
import { hasEnded } from './pod/lifecycle.ts';
import { nodePortsOf } from './service-allocation.ts';
import { takenSizeOf } from './storage/claim.ts';

const BUILT_IN_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];

export const ONE_OBJECT: Amounts = { objects: 1 };

function itemFor(resource: string): BudgetItem | undefined {
  if (resource === 'cpu' || resource === 'memory') return resource;
  if (resource.startsWith('hugepages-')) return 'memory';
  return /gpu|^nvidia\.com\/mig-/.test(resource) ? 'gpus' : undefined;
}

function amountsIn(requests: Labels = {}): Amounts {
  const amounts: Amounts = {};
  for (const [resource, quantity] of Object.entries(requests)) {
    const item = itemFor(resource);
    if (item) amounts[item] = (amounts[item] ?? 0) + parseQuantity(quantity);
  }
  return amounts;
}

function larger(one: Amounts, other: Amounts): Amounts {
  const most = { ...one };
  for (const item of Object.keys(other) as BudgetItem[]) most[item] = Math.max(most[item] ?? 0, other[item] ?? 0);
  return most;
}

/** As the scheduler counts: init containers run one at a time, beside the sidecars before them. */
export function podCost(pod: Pod): Amounts {
  if (hasEnded(pod)) return ONE_OBJECT;
  const { initContainers = [], containers, resources: ofPod, overhead } = pod.spec;
  let [running, peak]: [Amounts, Amounts] = [{}, amountsIn(ofPod?.requests)];
  for (const { resources, restartPolicy } of initContainers) {
    const during = addAmounts(running, amountsIn(resources?.requests));
    if (restartPolicy === 'Always') running = during;
    else peak = larger(peak, during);
  }
  for (const { resources } of containers) running = addAmounts(running, amountsIn(resources?.requests));
  return { ...addAmounts(larger(running, peak), amountsIn(overhead)), ...ONE_OBJECT, pods: 1 };
}

export const claimCost = (copy: Claim): Amounts => ({
  ...ONE_OBJECT,
  storage: Math.max(parseQuantity(copy.spec.resources?.requests?.storage ?? '0'), takenSizeOf(copy)),
});

export const serviceCost = (service: Service): Amounts => ({
  ...ONE_OBJECT,
  nodePorts: nodePortsOf(service).length,
  loadBalancers: Number(service.spec.type === 'LoadBalancer'),
});

/** Of a ConfigMap or a Secret as `withoutContent` leaves it. */
export const configCost = ({ data }: ConfigMap): Amounts => ({ ...ONE_OBJECT, configSize: Number(data?.bytes ?? 0) });

export const namespaceCost = (copy: Namespace): Amounts => ({
  namespaces: Number(!BUILT_IN_NAMESPACES.includes(originOf(copy)?.name ?? '')),
});
