import type { Claim, Endpoints, EndpointSlice, Ingress, KubeObject, Namespace } from '#libs/kube/objects';
import type { NetworkPolicy, Pod } from '#libs/kube/objects';
import { addressesOf } from '#libs/translate/endpoint-slice';
import { hostsAdded } from '#libs/translate/ingress';
import { translateNamespace } from '#libs/translate/namespace';
import { checkNetworkPolicy } from '#libs/translate/network/network-policy';
import { checkPod } from '#libs/translate/pod/guards';
import { Refusal } from '#libs/translate/refusal';
import { checkClaim } from '#libs/translate/storage/claim';
import { annotationWarnings, namespaceWarnings, podWarnings } from '#libs/translate/warnings';
import { changeInCost } from '../budget/cost.ts';
import { admitToBudget } from '../budget/within-budget.ts';
import type { Session } from '../engine/session.ts';
import { NAMESPACES } from '../engine/watches.ts';
import { PRIORITY } from '../kinds/classes.ts';
import { notRouted } from '../kinds/endpoint-slices.ts';
import { sharedIngress } from '../kinds/ingresses.ts';
import { storageOffer } from '../kinds/storage/claims.ts';
import { isAllowedDestination } from '../network/allowed-destinations.ts';
import { requireFreeHosts } from '../network/hosts.ts';
import type { AdmissionRequest, Verdict } from './admission.ts';

type Workload = { spec: { template: Pod } };

/** Returns warnings, or throws a Refusal. */
type Guard = (session: Session, object: never, old: never, request: never) => string[] | void;

function addressWarnings(session: Session, addresses: string[]): string[] {
  const refused = addresses.filter((address) => !isAllowedDestination(session, address));
  return refused.length > 0 ? [notRouted(refused)] : [];
}

function onlyWarning(check: () => string[] | void): string[] {
  try {
    return check() ?? [];
  } catch (error) {
    if (error instanceof Refusal) return [error.message];
    throw error;
  }
}

function reviewPod(session: Session, pod: Pod): string[] {
  checkPod(pod, session.scope.policy);
  return podWarnings(pod, session.scope.policy, [...session.shared(PRIORITY.offered).keys()]);
}

/** As with Pod Security, the workload is stored and its pods are refused. */
const reviewWorkload = (session: Session, { spec: { template } }: Workload): string[] =>
  onlyWarning(() => [...reviewPod(session, template), ...annotationWarnings(template, session.scope.policy)]);

const GUARDS: Record<string, Guard | undefined> = {
  Pod: reviewPod,
  ...Object.fromEntries(['DaemonSet', 'Deployment', 'StatefulSet', 'Job'].map((kind) => [kind, reviewWorkload])),
  CronJob: (session, { spec }: { spec: { jobTemplate: Workload } }) => reviewWorkload(session, spec.jobTemplate),
  Namespace(session, namespace: Namespace, old: Namespace | null, request: AdmissionRequest<Namespace>) {
    const wanted = translateNamespace(namespace, session.scope);
    const copy = session.copies(NAMESPACES).of(namespace.metadata.name);
    if (!old) admitToBudget(session, NAMESPACES, request, wanted, changeInCost(NAMESPACES, copy, wanted));
    return namespaceWarnings(namespace);
  },
  PersistentVolumeClaim(session, claim: Claim) {
    const offer = storageOffer(session, claim);
    const check = (): void => checkClaim(claim, offer);
    const { volumeName } = claim.spec;
    if (volumeName && !offer.isOwnVolume(volumeName)) return check();
    // As in a real cluster, a claim may wait for its class or its volume.
    return volumeName ? [] : onlyWarning(check);
  },
  PersistentVolume: () => [
    'A PersistentVolume made here provides no storage. Make a claim of an offered StorageClass.',
  ],
  Ingress(session, ingress: Ingress, old: Ingress | null) {
    if (sharedIngress(session, ingress)) requireFreeHosts(session, hostsAdded(ingress, old));
  },
  NetworkPolicy: (_session, policy: NetworkPolicy) => checkNetworkPolicy(policy),
  EndpointSlice: (session, slice: EndpointSlice) => addressWarnings(session, addressesOf(slice)),
  Endpoints: (session, { subsets = [] }: Endpoints) =>
    addressWarnings(
      session,
      subsets.flatMap(({ addresses = [] }) => addresses.map(({ ip }) => ip)),
    ),
};

/** Tells the user at once what the syncer is going to refuse or leave out. The syncer does so with or without this. */
export function reviewObject(session: Session, request: AdmissionRequest<KubeObject>): Verdict {
  const { object, oldObject } = request;
  if (object.metadata.deletionTimestamp) return {};
  const warnings = GUARDS[object.kind ?? '']?.(session, object as never, oldObject as never, request as never) ?? [];
  return { warnings: [...warnings, ...annotationWarnings(object, session.scope.policy)] };
}
