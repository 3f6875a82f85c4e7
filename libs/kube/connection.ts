/** How to reach an API server and prove who we are. */
export interface Connection {
  /** May end in a path, as a gateway's address does. */
  server: string;
  tls: { ca?: string; cert?: string; key?: string; servername?: string; rejectUnauthorized?: boolean };
  authorization?: string;
}

/** Gives the connection as it is now. It returns the same `tls` object for as long as its contents hold. */
export type ConnectionSource = () => Connection | Promise<Connection>;
