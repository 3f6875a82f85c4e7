import type { Event, KubeObject } from '#libs/kube/objects';
import { tenantMessage } from './messages.ts';
import { SOLE_NODE } from './nodeless.ts';
import { HOSTS_CONTAINER } from './pod/hosts.ts';

// These are about other tenants' objects, or about work that the virtual cluster's own controllers also report.
const NOT_FOR_TENANTS = new Set(['FailedToUpdateEndpoint', 'FailedToUpdateEndpointSlices', 'FailedToCreateEndpoint']);

/** An event about a copy, as one about the tenant's own object. Undefined if the tenant is not to see it. */
export function tenantEvent(event: Event, subject: KubeObject, clusterId: string): Event | undefined {
  const { involvedObject: about, related: _other, metadata, message = '', ...rest } = event;
  if (NOT_FOR_TENANTS.has(event.reason ?? '') || about.fieldPath?.includes(`{${HOSTS_CONTAINER}}`)) return undefined;
  const { name, namespace, uid } = subject.metadata;
  const aliases: [string | undefined, string | undefined][] = [
    [about.name, name],
    [about.uid, uid],
  ];
  return {
    ...rest,
    metadata: { name: metadata.name, namespace },
    involvedObject: { ...about, name, namespace, uid, resourceVersion: undefined },
    message:
      event.reason === 'Preempted'
        ? 'Preempted by another pod'
        : tenantMessage(message, { clusterId, namespace, aliases }),
  };
}

/** For a nodeless cluster. The scheduler and volume provisioners name their own hosts too. */
export function withoutRealNodes(event: Event, hideNodes: (message: string) => string): Event {
  const { message = '', source } = event;
  return {
    ...event,
    message: hideNodes(message),
    source: { ...source, host: source?.host && SOLE_NODE.name },
    reportingInstance: event.reportingInstance && SOLE_NODE.name,
  };
}
