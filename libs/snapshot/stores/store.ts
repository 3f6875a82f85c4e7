/** Where snapshots are kept. Each is a text of lines. */
export interface SnapshotStore {
  /** Replaces what an attempt that was cut off has left. */
  write: (id: string, lines: AsyncIterable<string>) => Promise<void>;
  /** Yields nothing for a snapshot that is not there. */
  read: (id: string) => AsyncIterable<string>;
  remove: (id: string) => Promise<unknown>;
}

export const fileNameOf = (id: string): string => `${id}.vcm-snapshot`;
