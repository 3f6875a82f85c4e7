import { z } from 'zod';
import { nodeSelector, toleration } from '#libs/contract/placement';
import { resourceList } from '#libs/contract/quantities';

type Size = Record<'requests' | 'limits', Record<string, string>>;
const sized = (
  cpu: string,
  memory: string,
  limit: string,
): z.ZodPrefault<z.ZodType<Size, Partial<Record<keyof Size, unknown>>>> =>
  z
    .strictObject({ requests: resourceList.default({ cpu, memory }), limits: resourceList.default({ memory: limit }) })
    .prefault({});

/** What the operator decides about the pods of control planes. */
export const podSettings = z.strictObject({
  registry: z.string().min(1).default('registry.k8s.io'),
  /** Within the registry. */
  etcdImage: z.string().min(1).default('etcd:3.6.5-0'),
  corednsImage: z.string().min(1).default('coredns/coredns:v1.12.1'),
  storageClass: z.string().optional(),
  priorityClass: z.string().optional(),
  nodeSelector: nodeSelector.default({}),
  tolerations: z.array(toleration).default([]),
  resources: z
    .strictObject({
      etcd: sized('20m', '64Mi', '2Gi'),
      'kube-apiserver': sized('50m', '256Mi', '4Gi'),
      'kube-controller-manager': sized('20m', '64Mi', '2Gi'),
      coredns: sized('10m', '32Mi', '512Mi'),
    })
    .prefault({}),
});
export type PodSettings = z.infer<typeof podSettings>;
