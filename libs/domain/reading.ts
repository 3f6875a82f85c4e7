/** What one object takes, and from when. */
export interface Reading {
  uid: string;
  clusterId: string;
  namespace: string;
  since: string;
  /** When it ended, or changed to these amounts. */
  at: string;
  hasEnded: boolean;
  cpu: number;
  memory: number;
  gpus: number;
  storage: number;
}
