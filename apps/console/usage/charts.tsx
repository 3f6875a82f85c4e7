import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Area, AreaChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import type { Measure } from '#libs/contract/metering';
import { showMoment, showNumber } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { readHistory, type Step, type Subject } from './history.ts';

const PERIODS = { 'Last hour': 1, 'Last day': 24, 'Last week': 168, 'Last 30 days': 720 };

const CHARTS: [Measure, string][] = [
  ['cpuHours', 'CPU cores'],
  ['memoryGiBHours', 'Memory, GiB'],
  ['storageGiBHours', 'Storage, GiB'],
  ['awakeHours', 'Clusters awake'],
];

function tickFormat(steps: Step[]): Intl.DateTimeFormat {
  const hours = ((steps.at(-1)?.end ?? 0) - (steps[0]?.end ?? 0)) / 3_600_000;
  if (hours > 48) return new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
  return new Intl.DateTimeFormat(undefined, { timeStyle: hours < 0.2 ? 'medium' : 'short', hourCycle: 'h23' });
}

function Chart({ steps, measure, title }: { steps: Step[]; measure: Measure; title: string }): ReactNode {
  const points = steps.map(({ end, mean }) => ({ end, amount: Math.round(mean(measure) * 100) / 100 }));
  const ticks = tickFormat(steps);
  const axis = { axisLine: false, tickLine: false, tick: { fill: 'var(--muted)', fontSize: 12 } };
  return (
    <figure>
      <figcaption>{title}</figcaption>
      <AreaChart responsive width="100%" height={170} data={points} title={title}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis dataKey="end" minTickGap={48} tickFormatter={(end: number) => ticks.format(end)} {...axis} />
        <YAxis width={44} tickFormatter={showNumber} {...axis} />
        <Tooltip
          labelFormatter={(end) => showMoment(Number(end))}
          contentStyle={{ background: 'var(--surface)', borderColor: 'var(--line)', borderRadius: 8 }}
        />
        <Area
          dataKey="amount"
          name={title}
          stroke="var(--link)"
          strokeWidth={2}
          fill="var(--link)"
          fillOpacity={0.12}
          isAnimationActive={false}
        />
      </AreaChart>
    </figure>
  );
}

export default function Charts(subject: Subject): ReactNode {
  const [hours, setHours] = useState(24);
  const history = useQuery({
    queryKey: ['history', subject, hours],
    queryFn: () => readHistory(subject, hours),
    refetchInterval: 60_000,
    placeholderData: keepPreviousData,
  });
  return (
    <Card
      title="Use over time"
      about="What pods and volumes have requested, as it is metered."
      actions={
        <select aria-label="Period" value={hours} onChange={(event) => setHours(Number(event.target.value))}>
          {Object.entries(PERIODS).map(([label, length]) => (
            <option key={label} value={length}>
              {label}
            </option>
          ))}
        </select>
      }
    >
      <Loaded from={history}>
        {(steps) => (
          <div className="charts">
            {CHARTS.map(([measure, title]) => (
              <Chart key={measure} {...{ steps, measure, title }} />
            ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
