import { z } from 'zod';
import { moment, role, text } from './common.ts';
import { EXAMPLE_TIME, giveExample } from './examples.ts';

const kind = z.enum(['user', 'group']);

export const addAdministrator = z.strictObject({
  kind: kind.default('user'),
  subject: text(256).trim().min(1).describe('The user or the group, as ID tokens name it'),
});
export type AddAdministrator = z.infer<typeof addAdministrator>;
giveExample(addAdministrator, { kind: 'group', subject: 'platform' });

export const updateMember = z.strictObject({ role });
export type UpdateMember = z.infer<typeof updateMember>;
giveExample(updateMember, { role: 'view' });

export const addMember = addAdministrator.extend({ role });
export type AddMember = z.infer<typeof addMember>;
giveExample(addMember, { kind: 'group', subject: 'developers', role: 'edit' });

export const member = z.object({ id: z.string(), kind, subject: z.string(), role, createdAt: moment });
export type Member = z.infer<typeof member>;
giveExample(member, { id: 'b7c4j9sx2f', kind: 'group', subject: 'developers', role: 'admin', createdAt: EXAMPLE_TIME });
