import type { Pod } from '#libs/kube/objects';
import { copyMetadata } from '../metadata.ts';
import { confineAffinity, withMergedSpreadKeys } from './affinity.ts';
import { withOfferedPriority, withOfferedRuntime } from './classes.ts';
import { withTenantDns } from './dns.ts';
import { withTenantFields } from './downward.ts';
import { checkPod } from './guards.ts';
import { withTenantHostname } from './hosts.ts';
import { withVerifiedPulls } from './images.ts';
import { withPolicyMarks } from './network.ts';
import { withScheduledNode, withTenantNodeLabels, withTenantNodeTaints } from './node-placement.ts';
import { withSoleNode } from './nodeless.ts';
import { withPlacement } from './placement.ts';
import { withCopiedConfig, withTenantClaims, withTenantServiceLinks } from './references.ts';
import { withDefaultRequests } from './requests.ts';
import type { PodScope, PodStep } from './step.ts';
import { withTenantToken } from './tokens.ts';
import { withAllowedTolerations } from './tolerations.ts';

const STEPS: PodStep[] = [
  // First, since later steps add references of our own.
  withCopiedConfig,
  withTenantToken,
  withTenantServiceLinks,
  withTenantFields,
  withTenantClaims,
  withTenantDns,
  withDefaultRequests,
  withVerifiedPulls,
  withTenantHostname,
  withSoleNode,
  withScheduledNode,
  withTenantNodeLabels,
  withTenantNodeTaints,
  confineAffinity,
  withMergedSpreadKeys,
  withOfferedPriority,
  withOfferedRuntime,
  withAllowedTolerations,
  withPlacement,
  withPolicyMarks,
];

/** The pod that runs in the super cluster for a tenant's pod. Fields that no step knows go down as they are. */
export function translatePod(source: Pod, scope: PodScope): Pod {
  checkPod(source, scope.policy);
  const copy = { metadata: copyMetadata(source.metadata, scope), spec: structuredClone(source.spec) };
  for (const step of STEPS) step(copy, source, scope);
  return copy;
}
