export interface OidcSettings {
  issuer: string;
  clientId: string;
  usernameClaim: string;
  groupsClaim: string;
}

/** What the REST API needs to know of how it was started. */
export abstract class Settings {
  /** The gateway's address as users reach it. */
  abstract readonly gatewayUrl: string;
  abstract readonly driver: 'process' | 'kubernetes';
  abstract readonly oidc?: OidcSettings;
  /** False on the embedded super cluster, whose firewall is our own, and with --allow-open-network. */
  abstract readonly needsIsolationProbe: boolean;
}

export const serverOf = ({ gatewayUrl }: Settings, clusterId: string): string => `${gatewayUrl}/clusters/${clusterId}`;

/** Other claims are ids, in which case counts. */
export const usersAreAddresses = ({ oidc }: Settings): boolean => (oidc?.usernameClaim ?? 'email') === 'email';
