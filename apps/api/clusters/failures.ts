// What several routes of clusters tell the OpenAPI document.

export const WHEN_BUSY = { 409: 'The cluster is in an operation, has failed, or is being deleted.' };

export const WHEN_READING_A_SNAPSHOT = {
  422: 'The snapshot is damaged or missing.',
  503: "The snapshot's store does not answer.",
};

export const WHEN_CREATING = {
  403: "The tenant's budget allows no more clusters.",
  409: 'The name is taken, the snapshot is not Ready, or the super cluster is not shown to keep tenants apart.',
  ...WHEN_READING_A_SNAPSHOT,
};

export const WHEN_CHANGING = { 409: 'The cluster is in an operation, is being deleted, or a VirtualCluster owns it.' };

export const WHEN_INSIDE = {
  403: 'The cluster forbids it.',
  409: 'It conflicts with the state of the cluster, or of an object in it.',
  422: 'The cluster finds an object invalid.',
  503: 'The cluster is not up, or does not answer.',
};
