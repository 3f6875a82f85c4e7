import type { Service } from '#libs/kube/objects';

export interface PatchOperation {
  op: 'add';
  path: string;
  value: unknown;
}

type Spec = Service['spec'];

const mayHaveNodePorts = ({ type }: Spec): boolean => type === 'NodePort' || type === 'LoadBalancer';
const hasHealthCheck = (spec: Spec): boolean => spec.type === 'LoadBalancer' && spec.externalTrafficPolicy === 'Local';

/** What a Service holds of the super cluster's addresses and ports. A 0 or '' is one that it still needs. */
export const allocationOf = (service: Service): string =>
  JSON.stringify([service.spec.clusterIP ?? '', nodePortsOf(service)]);

export function nodePortsOf({ spec }: Service): number[] {
  const needsNodePorts = mayHaveNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false;
  const nodePorts = (spec.ports ?? []).flatMap(({ nodePort = 0 }) => (nodePort || needsNodePorts ? [nodePort] : []));
  return hasHealthCheck(spec) ? [...nodePorts, spec.healthCheckNodePort ?? 0] : nodePorts;
}

/**
 * The Service as its API server will complete it after admission: an update keeps the addresses and ports that it
 * leaves out, and loses the fields that its new type has no use for.
 */
export function completeUpdate(updated: Service, old: Service | undefined): Service {
  const spec = structuredClone(updated.spec);
  spec.clusterIP ||= spec.clusterIPs?.[0] || old?.spec.clusterIP;
  if (!old) return { ...updated, spec };
  const taken = new Set(spec.ports?.map(({ nodePort }) => nodePort));
  for (const port of spec.ports ?? []) {
    const before = old.spec.ports?.find(({ name }) => name === port.name)?.nodePort;
    if (!mayHaveNodePorts(spec)) port.nodePort = undefined;
    else if (!port.nodePort && !taken.has(before)) port.nodePort = before;
  }
  spec.healthCheckNodePort = hasHealthCheck(spec)
    ? spec.healthCheckNodePort || old.spec.healthCheckNodePort
    : undefined;
  if (!mayHaveNodePorts(spec)) spec.externalTrafficPolicy = undefined;
  if (spec.type !== 'LoadBalancer') spec.allocateLoadBalancerNodePorts = spec.loadBalancerClass = undefined;
  return { ...updated, spec };
}

/** Whether an update asks for an address or a port that the Service does not hold. */
export function needsAllocation(updated: Service, old: Service): boolean {
  const held = nodePortsOf(old);
  return (
    updated.spec.clusterIP !== old.spec.clusterIP ||
    !updated.spec.clusterIP ||
    nodePortsOf(updated).some((port) => !held.includes(port))
  );
}

/** The update may yet be refused, so until it is stored, traffic goes where it went. */
export function withRoutingOf({ spec: before }: Service, wanted: Service): Service {
  const ports = wanted.spec.ports?.map((each) => {
    const old = before.ports?.find(({ port, protocol }) => port === each.port && protocol === each.protocol);
    return { ...each, targetPort: old?.targetPort ?? each.targetPort };
  });
  return { ...wanted, spec: { ...wanted.spec, selector: before.selector, ports } };
}

export const clusterIpPatch = (ip: string): PatchOperation[] => [
  { op: 'add', path: '/spec/clusterIP', value: ip },
  { op: 'add', path: '/spec/clusterIPs', value: [ip] },
];

/** Gives the tenant's Service what the super cluster allocated to its copy. */
export function allocationPatch({ spec }: Service): PatchOperation[] {
  const set = (path: string, value: unknown): PatchOperation[] => (value ? [{ op: 'add', path, value }] : []);
  return [
    ...clusterIpPatch(spec.clusterIP ?? ''),
    ...(spec.ports ?? []).flatMap(({ nodePort }, index) => set(`/spec/ports/${index}/nodePort`, nodePort)),
    ...set('/spec/healthCheckNodePort', spec.healthCheckNodePort),
  ];
}
