import { lazy, Suspense, type ReactNode } from 'react';
import type { BudgetItem, Usage as TenantUsage } from '#libs/contract/budgets';
import { useUsage } from '../api/lists.ts';
import { showBytes, showNumber } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Loaded, Loading } from '../ui/states.tsx';
import type { Subject } from './history.ts';

// The chart library is as large as all the rest.
const Charts = lazy(() => import('./charts.tsx'));

const ITEMS: Record<BudgetItem, [label: string, show: (amount: number) => string]> = {
  cpu: ['CPU cores', showNumber],
  memory: ['Memory', showBytes],
  storage: ['Storage', showBytes],
  pods: ['Pods', showNumber],
  gpus: ['GPUs', showNumber],
  namespaces: ['Namespaces', showNumber],
  nodePorts: ['Node ports', showNumber],
  loadBalancers: ['Load balancers', showNumber],
  objects: ['Objects', showNumber],
  configSize: ['Config size', showBytes],
  clusters: ['Clusters', showNumber],
};

function Meter({ item, used, limit }: { item: BudgetItem; used: number; limit: number }): ReactNode {
  const [label, show] = ITEMS[item];
  const share = used === 0 ? 0 : Math.min(used / limit, 1);
  return (
    <div className="meter">
      <span className="muted">{label}</span>
      <span>
        <strong>{show(used)}</strong> <span className="muted">of {show(limit)}</span>
      </span>
      <div role="meter" aria-label={label} aria-valuenow={used} aria-valuemin={0} aria-valuemax={limit}>
        <div className={share >= 0.9 ? 'bad' : undefined} style={{ width: `${share * 100}%` }} />
      </div>
    </div>
  );
}

type MetersProps = Pick<Subject, 'tenant' | 'cluster'> & { most?: number };

export function Meters({ tenant, cluster, most }: MetersProps): ReactNode {
  const items = (Object.keys(ITEMS) as BudgetItem[]).filter((item) => !cluster || item !== 'clusters').slice(0, most);
  const draw = ({ budget, used: total, clusters }: TenantUsage): ReactNode => {
    const own = clusters.find(({ name }) => name === cluster);
    const used = cluster ? own?.used : total;
    return (
      <div className="meters">
        {items.map((item) => (
          <Meter
            key={item}
            item={item}
            used={used?.[item] ?? 0}
            limit={Math.min(own?.quota[item] ?? Infinity, budget[item])}
          />
        ))}
      </div>
    );
  };
  return (
    <Card
      title={cluster ? 'Use against quota' : 'Use against budget'}
      about={cluster && "Where the cluster has no quota, the limit is its tenant's budget."}
    >
      <Loaded from={useUsage(tenant)}>{draw}</Loaded>
    </Card>
  );
}

export const Usage = (subject: Subject): ReactNode => (
  <>
    <Meters {...subject} />
    <Suspense fallback={<Loading />}>
      <Charts {...subject} />
    </Suspense>
  </>
);
