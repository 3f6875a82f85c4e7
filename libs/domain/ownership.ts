type Labels = Record<string, string>;

/** Every label and annotation of ours is in this domain. */
export const OUR_DOMAIN = 'vcm.io';

export const INSTALLATION_LABEL = `${OUR_DOMAIN}/installation`;
/** On what the manager keeps for control planes. Its value is the installation's id. */
export const CONTROL_PLANE_LABEL = `${OUR_DOMAIN}/control-plane`;
export const CLUSTER_LABEL = `${OUR_DOMAIN}/cluster`;

/** On a cluster's system namespace: the id of its tenant, a slash, and its name. */
export const CLAIMED_BY = `${OUR_DOMAIN}/claimed-by`;

/** Whose an object in the super cluster is. */
export interface Owner {
  installationId: string;
  clusterId: string;
}

export function ownerLabels({ installationId, clusterId }: Owner): Labels {
  return { [INSTALLATION_LABEL]: installationId, [CLUSTER_LABEL]: clusterId };
}

export function ownerSelector({ installationId, clusterId }: Owner): string {
  return `${INSTALLATION_LABEL}=${installationId},${CLUSTER_LABEL}=${clusterId}`;
}

export function isOwnedBy({ metadata: { labels } }: { metadata: { labels?: Labels } }, owner: Owner): boolean {
  return labels?.[INSTALLATION_LABEL] === owner.installationId && labels[CLUSTER_LABEL] === owner.clusterId;
}

export function isOurKey(key: string): boolean {
  return key.startsWith(`${OUR_DOMAIN}/`) || key.includes(`.${OUR_DOMAIN}/`);
}
