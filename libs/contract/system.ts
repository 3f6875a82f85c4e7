import { z } from 'zod';
import { giveExample, textLike } from './examples.ts';

export const health = z.object({ status: z.literal('ok') });
export type Health = z.infer<typeof health>;
giveExample(health, { status: 'ok' });

export const metrics = textLike('# TYPE vcm_pool_ready gauge\nvcm_pool_ready 1\n');
