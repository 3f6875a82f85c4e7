import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Usage } from '#libs/contract/budgets';
import type { Template } from '#libs/contract/templates';
import type { Tenant } from '#libs/contract/tenants';
import type { ClusterVersion } from '#libs/contract/versions';
import { allPages, api, bodyOf } from './client.ts';

export const useTenants = (): UseQueryResult<Tenant[]> =>
  useQuery({
    queryKey: ['tenants'],
    queryFn: () => allPages((query) => api.GET('/v1/tenants', { params: { query } })),
  });

export const useTemplates = (): UseQueryResult<Template[]> =>
  useQuery({
    queryKey: ['templates'],
    queryFn: () => allPages((query) => api.GET('/v1/templates', { params: { query } })),
  });

export const useVersions = (): UseQueryResult<ClusterVersion[]> =>
  useQuery({ queryKey: ['versions'], queryFn: () => allPages(() => api.GET('/v1/versions')) });

export const useUsage = (tenant: string): UseQueryResult<Usage> =>
  useQuery({
    queryKey: ['usage', tenant],
    queryFn: () => bodyOf(api.GET('/v1/tenants/{tenant}/usage', { params: { path: { tenant } } })),
  });
