import type { Role } from '#libs/contract/common';
import type { Connection } from '#libs/kube/connection';
import { issueCertificate, trustedBy, type KeyPair } from '#libs/pki/certificates';
import type { ClusterKeys } from '#libs/pki/cluster-keys';

/** A name in every API server's certificate, at whichever address it is reached. */
export const SERVER_NAME = 'kubernetes';
/** A name in every agent's certificate. */
export const AGENT_NAME = 'agent.vcm.internal';
export const FRONT_PROXY_NAME = 'front-proxy';
export const MASTERS = 'system:masters';
/** The group that each role has inside a virtual cluster. */
export const GROUPS: Record<Role, string> = { admin: MASTERS, edit: 'vcm:edit', view: 'vcm:view' };

export function connectionTo(server: string, { ca }: ClusterKeys, client?: KeyPair): Connection {
  return { server, tls: { ca: trustedBy(ca), servername: SERVER_NAME, ...client } };
}

export const adminCertificate = ({ ca }: ClusterKeys, commonName: string): Promise<KeyPair> =>
  issueCertificate(ca, { commonName, organization: MASTERS });

export async function adminConnection(server: string, keys: ClusterKeys, commonName: string): Promise<Connection> {
  return connectionTo(server, keys, await adminCertificate(keys, commonName));
}

/** Whoever holds it may name any user in the X-Remote-User header. */
export const frontProxyCertificate = ({ frontProxyCa }: ClusterKeys): Promise<KeyPair> =>
  issueCertificate(frontProxyCa, { commonName: FRONT_PROXY_NAME });
