import { customDefinitions } from '../custom/kinds.ts';
import { producedSecrets } from '../custom/produced-secrets.ts';
import type { Kind } from '../engine/kind.ts';
import { classKinds } from './classes.ts';
import { configMaps, secrets } from './config.ts';
import { disruptionBudgets } from './disruption-budgets.ts';
import { endpointSlices } from './endpoint-slices.ts';
import { events } from './events.ts';
import { fixtures } from './fixtures.ts';
import { ingresses } from './ingresses.ts';
import { namespaceMap } from './namespace-map.ts';
import { namespaces } from './namespaces.ts';
import { networkIsolation, networkPolicies } from './network.ts';
import { nodeLeases } from './node-leases.ts';
import { nodes } from './nodes.ts';
import { pods } from './pods/pods.ts';
import { restoredServices } from './restored-services.ts';
import { serviceLinks } from './service-links.ts';
import { services } from './services.ts';
import { claims } from './storage/claims.ts';
import { volumes } from './storage/volumes.ts';
import { tokens } from './tokens.ts';

export const KINDS: Kind[] = [
  fixtures,
  ...classKinds,
  namespaces,
  namespaceMap,
  nodes,
  nodeLeases,
  services,
  restoredServices,
  serviceLinks,
  endpointSlices,
  configMaps,
  secrets,
  claims,
  volumes,
  networkIsolation,
  networkPolicies,
  pods,
  tokens,
  ingresses,
  disruptionBudgets,
  customDefinitions,
  producedSecrets,
  events,
];
