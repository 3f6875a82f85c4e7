import { createContext, use } from 'react';
import { createClient } from '#libs/client/index';
import type { Role } from '#libs/contract/common';
import { RANKS } from '#libs/contract/roles';
import type { Me } from '#libs/contract/session';
import { bodyOf } from './client.ts';
import { signIn } from './session.ts';

export const MeContext = createContext<Me>({ name: '', platform: false, tenants: [] });

export const useMe = (): Me => use(MeContext);

/** The caller's role in a tenant and those below it, lowest first. Without a tenant, on the platform. */
export function rolesIn({ platform, tenants }: Me, tenant?: string): Role[] {
  const held = platform ? 'admin' : tenants.find(({ name }) => name === tenant)?.role;
  return held ? RANKS.slice(0, RANKS.indexOf(held) + 1) : [];
}

export const useMay = (needed: Role, tenant?: string): boolean => rolesIn(useMe(), tenant).includes(needed);

/** Keeps a key or an ID token once the API has accepted it. */
export async function signInWith(token: string): Promise<void> {
  if (!/^[!-~]+$/.test(token)) throw new Error('That is no key: a key has no spaces or accents.');
  await bodyOf(createClient({ url: location.origin, token }).GET('/v1/me'));
  signIn(token);
}
