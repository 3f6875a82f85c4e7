import type { ReactNode } from 'react';

export type Tone = 'good' | 'busy' | 'bad' | 'quiet';

const TONES: Record<string, Tone | undefined> = {
  Running: 'good',
  Ready: 'good',
  Installed: 'good',
  Succeeded: 'good',
  Pending: 'busy',
  Updating: 'busy',
  Removing: 'busy',
  Warning: 'busy',
  Deleting: 'bad',
  Failed: 'bad',
};

export function Badge({ children, tone }: { children: string; tone?: Tone }): ReactNode {
  return <span className={`badge ${tone ?? TONES[children] ?? 'quiet'}`}>{children}</span>;
}
