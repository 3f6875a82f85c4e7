import { z } from 'zod';
import { moment } from './common.ts';
import { EXAMPLE_TIME, giveExample } from './examples.ts';

const truncated = z.boolean().optional().describe('True if the cluster has more than these. kubectl lists them all');

const podSummary = z.object({
  namespace: z.string(),
  name: z.string(),
  phase: z.string(),
  status: z.string().describe('A word such as Running, CrashLoopBackOff or Terminating'),
  ready: z.int().describe('How many of its containers are ready'),
  containers: z.int(),
  restarts: z.int(),
  createdAt: moment,
});
export type PodSummary = z.infer<typeof podSummary>;

export const podList = z.object({ items: z.array(podSummary), truncated });
export type PodList = z.infer<typeof podList>;
giveExample(podList, {
  items: [
    {
      namespace: 'default',
      name: 'web',
      phase: 'Running',
      status: 'Running',
      ready: 1,
      containers: 1,
      restarts: 0,
      createdAt: EXAMPLE_TIME,
    },
  ],
});

const eventSummary = z.object({
  namespace: z.string(),
  object: z.string().describe('What it is about, as KIND/NAME'),
  type: z.string().describe('Normal or Warning'),
  reason: z.string(),
  message: z.string(),
  count: z.int(),
  lastSeen: moment,
});
export type EventSummary = z.infer<typeof eventSummary>;

export const eventList = z.object({ items: z.array(eventSummary), truncated });
export type EventList = z.infer<typeof eventList>;
giveExample(eventList, {
  items: [
    {
      namespace: 'default',
      object: 'Pod/web',
      type: 'Normal',
      reason: 'Started',
      message: 'Started container main',
      count: 1,
      lastSeen: EXAMPLE_TIME,
    },
  ],
});
