import { z } from 'zod';
import { name } from './common.ts';

const paths = z
  .array(z.string().regex(/^\w+(\.[-\w]+)*$/, 'Give a path such as spec.secretName. It passes through lists'))
  .default([]);

/** A namespaced CRD of the super cluster whose objects are synced. */
export const customResource = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z0-9]+(\.[-a-z0-9]+){2,}$/, "Give the CRD's name, such as certificates.cert-manager.io")
    .refine((text) => !text.endsWith('.vcm.io'), "vcm's own resources cannot be synced"),
  producedSecrets: paths.describe('Fields that name a Secret which the operator makes'),
  secrets: paths.describe('Fields that name a Secret which it reads, besides those called secretName or secretRef'),
  configMaps: paths.describe('The same for ConfigMaps'),
  hosts: paths.describe('Fields that name the hosts whose traffic an object takes. It must name one'),
  podFields: paths.describe("Fields that shape the operator's pods, and may go down though no guard sees those pods"),
  sharedNamespaces: z
    .record(name, name)
    .default({})
    .describe("The operator's namespaces that may be named, by what tenants call them"),
});
export type CustomResource = z.infer<typeof customResource>;
