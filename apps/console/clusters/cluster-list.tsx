import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Cluster, Phase } from '#libs/contract/clusters';
import { live } from '../api/live-clusters.ts';
import { useStore } from '../api/store.ts';
import { Badge } from '../ui/badge.tsx';
import { showNumber, Time } from '../ui/format.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { byId, Stacked, Table } from '../ui/table.tsx';
import { pageOfCluster, pageOfTenant } from './paths.ts';

const PHASES: Phase[] = ['Running', 'Sleeping', 'Pending', 'Updating', 'Failed', 'Deleting'];

const collator = new Intl.Collator('en', { numeric: true });
const inOrder = (a: Cluster, b: Cluster): number =>
  collator.compare(a.tenant, b.tenant) || collator.compare(a.name, b.name);

function matches({ tenant, name, description, release, template = '', labels }: Cluster, words: string[]): boolean {
  const pairs = Object.entries(labels).map((pair) => pair.join('='));
  const text = [`${tenant}/${name}`, description, release, template, ...pairs].join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}

function Search({ onChange }: { onChange: (text: string) => void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== '/' || (event.target as Element).closest('input, select, dialog')) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);
  return (
    <div className="search">
      <input
        ref={input}
        type="search"
        aria-label="Search clusters"
        aria-keyshortcuts="/"
        placeholder="Search by name, tenant, label or version"
        onChange={(event) => onChange(event.target.value)}
      />
      <kbd aria-hidden>/</kbd>
    </div>
  );
}

function Filtered({ clusters, showsTenant }: { clusters: Cluster[]; showsTenant: boolean }): ReactNode {
  const [search, setSearch] = useState('');
  const [phase, setPhase] = useState<Phase>();
  const words = search.toLowerCase().split(/\s+/);
  const found = clusters.filter((cluster) => matches(cluster, words));
  const inPhase = (wanted?: Phase): Cluster[] => found.filter((cluster) => !wanted || cluster.phase === wanted);
  return (
    <>
      <div className="tiles" role="group" aria-label="Filter by phase">
        {[undefined, ...PHASES].map((each) => (
          <button key={each ?? 'All'} aria-pressed={each === phase} onClick={() => setPhase(each)}>
            <span>{each ?? 'All'}</span> <strong>{showNumber(inPhase(each).length)}</strong>
          </button>
        ))}
      </div>
      <div className="card">
        <header>
          <Search onChange={setSearch} />
        </header>
        <Table
          key={`${phase} ${search}`}
          rows={inPhase(phase).sort(inOrder)}
          keyOf={byId}
          columns={{
            Name: (cluster) => (
              <Stacked note={cluster.description}>
                <Link to={pageOfCluster(cluster)}>{cluster.name}</Link>
              </Stacked>
            ),
            ...(showsTenant && {
              Tenant: ({ tenant }: Cluster) => (
                <Link className="plain" to={pageOfTenant(tenant)}>
                  {tenant}
                </Link>
              ),
            }),
            Phase: (cluster) => <Badge>{cluster.phase}</Badge>,
            Version: ({ release }) => release,
            Template: ({ template }) => template ?? '–',
            Created: ({ createdAt }) => <Time at={createdAt} />,
            Expires: ({ expiresAt }) => <Time at={expiresAt} />,
          }}
          empty={<Empty title="No cluster matches">Try other words, or another phase.</Empty>}
        />
      </div>
    </>
  );
}

/** The live list of one tenant's clusters, or of all. */
export function ClusterList({ tenant }: { tenant?: string }): ReactNode {
  const { clusters, error } = useStore(live);
  const data = clusters?.filter((cluster) => !tenant || cluster.tenant === tenant);
  return (
    <Loaded from={{ data, error }}>
      {(all) =>
        all.length > 0 ? (
          <Filtered clusters={all} showsTenant={!tenant} />
        ) : (
          <div className="card">
            <Empty title="No clusters yet">Anyone with the role edit can create one. It appears here at once.</Empty>
          </div>
        )
      }
    </Loaded>
  );
}
