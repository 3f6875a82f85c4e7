import type { ReactNode } from 'react';
import { useMe } from '../api/me.ts';
import { Empty } from '../ui/states.tsx';

export function NoTenants(): ReactNode {
  return useMe().platform ? (
    <Empty title="Start with a tenant">A tenant is a team, with its own members, budget and clusters.</Empty>
  ) : (
    <Empty title="You belong to no tenant yet">Ask an admin of your team to add you as a member.</Empty>
  );
}
