import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { AuditLog } from '../access/audit-log.tsx';
import { Keys } from '../access/keys.tsx';
import { Members } from '../access/members.tsx';
import { api, bodyOf } from '../api/client.ts';
import { MeContext, useMe } from '../api/me.ts';
import { session } from '../api/session.ts';
import { useStore } from '../api/store.ts';
import { ClusterPage } from '../cluster/cluster-page.tsx';
import { ClustersPage } from '../clusters/clusters-page.tsx';
import { TenantPage } from '../tenants/tenant-page.tsx';
import { TenantsPage } from '../tenants/tenants-page.tsx';
import { NotFound } from '../ui/not-found.tsx';
import { PageHeader } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Frame } from './frame.tsx';
import { SignIn } from './sign-in.tsx';

const platformPage = (title: string, about: string, content: ReactNode): ReactNode => (
  <>
    <PageHeader title={title} about={about} />
    {content}
  </>
);

const Pages = (): ReactNode => (
  <Routes>
    <Route index element={<ClustersPage />} />
    <Route path="tenants" element={<TenantsPage />} />
    <Route path="tenants/:tenant/:tab?" element={<TenantPage />} />
    <Route path="tenants/:tenant/clusters/:cluster/:tab?" element={<ClusterPage />} />
    {useMe().platform && (
      <Route path="platform">
        <Route
          path="administrators"
          element={platformPage('Administrators', 'They may do everything, in every tenant.', <Members />)}
        />
        <Route path="keys" element={platformPage('Platform keys', "Each has an administrator's powers.", <Keys />)} />
        <Route path="audit" element={platformPage('Audit log', 'Who did what, in all tenants.', <AuditLog />)} />
      </Route>
    )}
    <Route path="*" element={<NotFound />} />
  </Routes>
);

function SignedIn(): ReactNode {
  const me = useQuery({ queryKey: ['me'], queryFn: () => bodyOf(api.GET('/v1/me')) });
  if (!me.data) return <Loaded from={me}>{() => null}</Loaded>;
  return (
    <MeContext value={me.data}>
      <Frame>
        <Pages />
      </Frame>
    </MeContext>
  );
}

export function App(): ReactNode {
  const { token, notice } = useStore(session);
  return token ? <SignedIn /> : <SignIn notice={notice} />;
}
