import { Fragment, type ReactNode } from 'react';
import type { Cluster } from '#libs/contract/clusters';
import { Badge, type Tone } from '../ui/badge.tsx';
import { showDuration, Time } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Stacked, Table } from '../ui/table.tsx';
import { Meters } from '../usage/usage.tsx';
import { OPERATIONS } from './progress.tsx';

function factsOf(cluster: Cluster): Record<string, ReactNode> {
  const { sleepPolicy, snapshotPolicy, operation, expiresAt } = cluster;
  const { afterIdle, schedule } = sleepPolicy;
  const labels = Object.entries(cluster.labels).map((pair) => pair.join('='));
  return {
    Kubernetes: cluster.release,
    Server: <code>{cluster.server}</code>,
    Template: cluster.template,
    'Control plane': cluster.highAvailability ? 'Highly available' : 'One replica',
    'Node view': cluster.nodeView,
    'Sleeps when idle': afterIdle ? `After ${showDuration(afterIdle)}` : 'Never',
    'Sleep schedule': schedule && <code>{`${schedule.sleep} (${schedule.timeZone})`}</code>,
    'Snapshot schedule': snapshotPolicy && <code>{`${snapshotPolicy.schedule} (${snapshotPolicy.timeZone})`}</code>,
    'Last operation': operation && `${OPERATIONS[operation.type]}: ${operation.state.toLowerCase()}`,
    Labels:
      labels.length > 0 &&
      labels.map((label) => (
        <code key={label} className="label">
          {label}
        </code>
      )),
    'Managed by': cluster.owner && `VirtualCluster ${cluster.owner}`,
    Deletion: cluster.deletionProtection && 'Protected',
    Created: <Time at={cluster.createdAt} />,
    Expires: expiresAt && <Time at={expiresAt} />,
  };
}

export function Overview({ cluster }: { cluster: Cluster }): ReactNode {
  const facts = Object.entries(factsOf(cluster)).filter(([, value]) => Boolean(value));
  const tones: Record<string, Tone> = { True: 'good', False: cluster.phase === 'Sleeping' ? 'quiet' : 'busy' };
  return (
    <>
      <Meters tenant={cluster.tenant} cluster={cluster.name} most={4} />
      <div className="columns">
        <Card title="Conditions">
          <Table
            rows={cluster.conditions}
            keyOf={({ type }) => type}
            columns={{
              Condition: ({ type, status, reason, message }) => (
                <Stacked note={message ?? (status === 'True' ? undefined : reason)}>{type}</Stacked>
              ),
              Status: ({ status }) => <Badge tone={tones[status]}>{status}</Badge>,
              Since: ({ since }) => <Time at={since} />,
            }}
          />
        </Card>
        <Card title="Details">
          <dl>
            {facts.map(([name, value]) => (
              <Fragment key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </Fragment>
            ))}
          </dl>
        </Card>
      </div>
      {cluster.addOns.length > 0 && (
        <Card title="Add-ons">
          <Table
            rows={cluster.addOns}
            keyOf={({ name }) => name}
            columns={{
              Name: ({ name, message }) => <Stacked note={message}>{name}</Stacked>,
              Version: ({ version }) => version,
              State: ({ state }) => <Badge>{state}</Badge>,
            }}
          />
        </Card>
      )}
    </>
  );
}
