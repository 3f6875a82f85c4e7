import { z } from 'zod';
import { name, role } from './common.ts';
import { giveExample } from './examples.ts';

export const signIn = z.object({
  oidc: z.object({ issuer: z.string(), clientId: z.string() }).nullable().describe('Null if only keys are accepted'),
});
export type SignIn = z.infer<typeof signIn>;
giveExample(signIn, { oidc: { issuer: 'https://sign-in.example.com', clientId: 'vcm' } });

export const me = z.object({
  name: z.string().describe('As the audit log names you'),
  platform: z.boolean().describe('A platform administrator may do everything, in every tenant'),
  tenants: z.array(z.object({ name, role })).describe('Those of your key or your memberships'),
});
export type Me = z.infer<typeof me>;
giveExample(me, { name: 'key:f6t2m8qc4z', platform: false, tenants: [{ name: 'team-a', role: 'edit' }] });
