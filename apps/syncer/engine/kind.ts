import type { Session } from './session.ts';

/** One thing that the syncer keeps in step, such as Services. */
export interface Kind {
  name: string;
  /** Opens the watches that it needs, which call `enqueue` with the keys that may need work. */
  start: (session: Session, enqueue: Enqueue) => Reconciler;
}

export type Enqueue = (key: string, when?: 'background' | { afterMs: number }) => void;

export interface Reconciler {
  /** Every key that either cluster knows of, for the first pass and for repair scans. */
  keys: () => Iterable<string>;
  /** Reads the present state of one key and converges. If it throws, the key is tried again. */
  reconcile: (key: string) => Promise<void>;
}

/** Something else must happen first. The key is tried again, and nobody is told. */
export class NotYet extends Error {}
