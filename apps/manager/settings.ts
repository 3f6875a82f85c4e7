/** What the REST API needs to know of how it was started. */
export abstract class Settings {
  /** The gateway's address as users reach it. */
  abstract readonly gatewayUrl: string;
}

export const serverOf = ({ gatewayUrl }: Settings, clusterId: string): string => `${gatewayUrl}/clusters/${clusterId}`;
