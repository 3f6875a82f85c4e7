import type { Taint, Toleration } from '#libs/kube/objects';

export function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}
