import { randomInt } from 'node:crypto';
import { addAmounts } from '#libs/contract/budgets';
import { isOwnedBy } from '#libs/domain/ownership';
import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { hasStatus } from '#libs/kube/kube-error';
import { keyOf, type Service } from '#libs/kube/objects';
import { until } from '#libs/runtime/until';
import { serviceCost } from '#libs/translate/costs';
import { originUid } from '#libs/translate/metadata';
import { Refusal } from '#libs/translate/refusal';
import { systemAddress, translateService } from '#libs/translate/service';
import {
  allocationPatch,
  clusterIpPatch,
  completeUpdate,
  needsAllocation,
  withRoutingOf,
  type PatchOperation,
} from '#libs/translate/service-allocation';
import { admitToBudget, withinBudget } from '../budget/within-budget.ts';
import { NotYet } from '../engine/kind.ts';
import { asRefusal } from '../engine/refusals.ts';
import type { Session } from '../engine/session.ts';
import { SERVICES } from '../engine/watches.ts';
import { ensureSuperNamespace } from '../kinds/namespaces.ts';
import { RESERVED_UNTIL } from '../kinds/services.ts';
import type { AdmissionRequest, Verdict } from './admission.ts';

const RESERVED_FOR_MS = 10_000;
// Within the hook's own timeout.
const PATIENCE_MS = 25_000;
const NAME_CHARACTERS = 'bcdfghjklmnpqrstvwxz2456789';
const VALID_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const ABOUT_ALLOCATION = /allocate|valid range|range is full/;

function generatedName(prefix: string): string {
  return (
    prefix.slice(0, 58) + Array.from({ length: 5 }, () => NAME_CHARACTERS[randomInt(NAME_CHARACTERS.length)]).join('')
  );
}

/** Writes the copy ahead of the tenant's own object, for the super cluster to allocate its address and ports. */
async function reserve(session: Session, service: Service, wanted: Service): Promise<Service> {
  const { namespace = '', name, uid } = service.metadata;
  const { reflector } = session.copies(SERVICES);
  await ensureSuperNamespace(session, namespace);
  const current = await session.host.get(SERVICES.resource, wanted.metadata);
  if (current && !isOwnedBy(current, session.scope)) {
    throw new Refusal(`The name "${name}" is used by a Service of the shared cluster. Choose another.`);
  }
  // What is left of an earlier Service of this name, or of an earlier attempt to make it.
  if (current && (!uid || originUid(current) !== uid) && !isSameReservation(current, wanted)) {
    await session.host.delete(SERVICES.resource, current.metadata);
    throw new NotYet(`An earlier Service named ${name} is still being removed`);
  }
  const annotations = {
    ...wanted.metadata.annotations,
    [RESERVED_UNTIL]: new Date(Date.now() + RESERVED_FOR_MS).toISOString(),
  };
  return withinBudget(session, SERVICES, { wanted, current }, () =>
    applyIfChanged(reflector, { ...wanted, metadata: { ...wanted.metadata, annotations } }, current),
  ).catch(asRefusal(session, namespace));
}

/** An API server may well run admission twice for one request, and must get the same address each time. */
function isSameReservation(current: Service, wanted: Service): boolean {
  return !originUid(current) && (!wanted.spec.clusterIP || wanted.spec.clusterIP === current.spec.clusterIP);
}

async function allocate(session: Session, service: Service, wanted: Service): Promise<PatchOperation[]> {
  const options = {
    timeoutMs: PATIENCE_MS,
    signal: session.signal,
    isFatal: (error: unknown) => error instanceof Refusal,
  };
  try {
    return allocationPatch(
      await until('the shared cluster to allocate an address', () => reserve(session, service, wanted), options),
    );
  } catch (error) {
    // The tenant's own API server will find the same fault, and say so in the usual way.
    if (error instanceof Refusal && hasStatus(error.cause, 422) && !ABOUT_ALLOCATION.test(error.message)) return [];
    throw error;
  }
}

/** Gives a Service the address and ports that route in the super cluster, before it is stored. */
export async function admitService(session: Session, request: AdmissionRequest<Service>): Promise<Verdict> {
  const old = request.oldObject ?? undefined;
  const { name: given, generateName } = request.object.metadata;
  const name = given || (generateName && generatedName(generateName)) || '';
  const metadata = { ...request.object.metadata, namespace: request.namespace, name, uid: old?.metadata.uid };
  const service = completeUpdate({ ...request.object, metadata }, old);
  const fixed = systemAddress(metadata, session.cluster.network);
  if (fixed) return { patch: old ? [] : clusterIpPatch(fixed) };
  if (metadata.deletionTimestamp) return {};

  const wanted = translateService(service, session.scope);
  // A new one that needs an address pays when its copy is written, below.
  if (wanted && (old || (service.spec.clusterIP === 'None' && !session.copies(SERVICES).of(keyOf(metadata))))) {
    const demand = addAmounts(serviceCost(service), old ? serviceCost(old) : {}, -1);
    admitToBudget(session, SERVICES, { ...request, object: service }, wanted, demand);
  }
  const needsNothing = !wanted || service.spec.clusterIP === 'None' || (old && !needsAllocation(service, old));
  // For a dry run the super cluster makes up values that the tenant's API server would reject.
  if (needsNothing || request.dryRun || !VALID_NAME.test(name)) return {};
  // This create is going to fail, and must do so with the usual error.
  if (!old && (await session.tenant.get(SERVICES.resource, metadata))) return {};
  const naming: PatchOperation[] = given ? [] : [{ op: 'add', path: '/metadata/name', value: name }];
  return { patch: [...naming, ...(await allocate(session, service, old ? withRoutingOf(old, wanted) : wanted))] };
}
