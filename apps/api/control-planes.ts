import type { Driver } from '#libs/control-plane/driver';
import type { SystemObjects } from '#libs/control-plane/system-objects';

/** What the REST API may ask of running control planes. Only the manager changes them. */
export abstract class ControlPlanes {
  abstract readonly driver: Pick<Driver, 'logs' | 'prepare'>;
  abstract readonly system: SystemObjects;
  /** The names of the live workers of each kind. Empty where one process does it all. */
  abstract readonly workers: () => Promise<Record<string, string[]>>;
}
