/** Why an object cannot go to the super cluster, in words for its owner. */
export class Refusal extends Error {}
