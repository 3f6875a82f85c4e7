import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { applyQuery } from '#libs/contract/apply';
import { pickKeys } from '#libs/translate/metadata';
import { mergeApplied, type ApplyRules, type Merged } from './merge.ts';

/** For an apply, the fields that its body has before defaults are filled in. Undefined for a plain PUT. */
export type Said = string[] | undefined;

export const Applying = createParamDecorator((_none, context: ExecutionContext): Said => {
  const { query, body } = context.switchToHttp().getRequest<FastifyRequest>();
  return applyQuery.safeParse(query).data?.apply ? Object.keys(body ?? {}) : undefined;
});

/** The settings that a PUT comes to: its body, or for an apply the body merged with what is `stored`. */
export function settingsToWrite<Settings extends object>(
  body: Settings,
  said: Said,
  stored: { settings: Settings; applied: string[] } | null | undefined,
  rules?: ApplyRules,
): Pick<Merged<Settings>, 'settings'> & Partial<Merged<Settings>> {
  if (!said) return { settings: body };
  const given = pickKeys(body as Record<string, unknown>, (field) => said.includes(field)) as Settings;
  const merged = mergeApplied(stored?.settings, stored?.applied ?? [], given, rules);
  // The body has the defaults of what nobody has set.
  return { ...merged, settings: { ...body, ...merged.settings } };
}
