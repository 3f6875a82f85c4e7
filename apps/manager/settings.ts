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
}

export const serverOf = ({ gatewayUrl }: Settings, clusterId: string): string => `${gatewayUrl}/clusters/${clusterId}`;
