/** One worker's part of the work that it shares with its like. A key is whatever names a piece of that work. */
export interface Shares {
  holds: (key: string) => boolean;
  /** The address of another worker that holds the key. */
  holderOf: (key: string) => string | undefined;
  /** Throws if another worker may have taken over by now. To be called before each write. */
  requireLease: () => void;
  /** The listener resolves once it has stopped working on what is no longer held. */
  onChange: (listener: () => Promise<unknown>) => void;
}

/** For a process that is the only one of its installation. */
export const EVERYTHING: Shares = {
  holds: () => true,
  holderOf: () => undefined,
  requireLease: () => undefined,
  onChange: () => undefined,
};
