import type { LabelSelector, Labels } from '#libs/kube/objects';

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export function meets(labels: Labels | undefined, { key, operator, values = [] }: Requirement): boolean {
  const value = labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'Gt') return Number(value) > Number(values[0]);
  if (operator === 'Lt') return Number(value) < Number(values[0]);
  return operator === 'Exists' || (operator !== 'DoesNotExist' && values.includes(value) === (operator === 'In'));
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...equalities, ...matchExpressions];
}

export function selects(selector: LabelSelector, labels: Labels | undefined): boolean {
  return requirementsOf(selector).every((requirement) => meets(labels, requirement));
}
