import { z } from 'zod';
import { textLike } from './examples.ts';

export const programName = z.enum(['kube-apiserver', 'kube-controller-manager', 'etcd', 'coredns']);
export type ProgramName = z.infer<typeof programName>;

export const logQuery = z.strictObject({
  program: programName.default('kube-apiserver'),
  replica: z.coerce.number().int().min(0).max(2).default(0).describe('Of a highly available cluster'),
  lines: z.coerce.number().int().min(1).max(10_000).default(200).describe('How many of the last lines'),
});
export type LogQuery = z.infer<typeof logQuery>;

export const programLog = textLike('I0104 09:30:00.000000 1 secure_serving.go:211] Serving securely on [::]:6443\n');
