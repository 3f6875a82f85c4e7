import { z } from 'zod';
import { moment, name, text } from './common.ts';
import { EXAMPLE_TIME, giveExample, textLike } from './examples.ts';
import { parseQuantity, QUANTITY } from './kube-quantity.ts';
import { faultInCores, faultInSize, isBare } from './quantities.ts';

const word = z
  .string('Give text, in quotes')
  .max(32_768)
  .regex(/^[^\0\p{Cs}]*$/u, 'Leave out NUL');
const command = z
  .union([word.min(1), z.array(word).min(1).max(1000)], 'Give a list of words, or one line for sh')
  .transform((given) => (typeof given === 'string' ? ['sh', '-c', given] : given));

const amount = (unit: string, help: string): z.ZodType<string, string | number> =>
  z
    .union([z.number().positive().max(1e9), z.string().max(30).regex(QUANTITY, help)], help)
    .transform((given) => (isBare(given) ? `${given}${unit}` : String(given)))
    .refine((given) => parseQuantity(given) > 0, help)
    .describe(help);

const portNumber = z.int().min(1).max(65_535);
const port = z.union(
  [
    portNumber.transform((containerPort) => ({ containerPort, protocol: 'TCP' as const })),
    z.strictObject({ containerPort: portNumber, protocol: z.enum(['TCP', 'UDP']).default('TCP') }),
  ],
  'Give a port, or its containerPort and protocol',
);

const areDistinct = (items: { name: string }[]): boolean =>
  new Set(items.map((item) => item.name)).size === items.length;

const container = z.strictObject({
  name: name.default('main'),
  image: text(500).regex(/^\S+$/, 'Name an image'),
  command: command.optional().describe("In place of the image's entry point"),
  env: z.record(z.string().regex(/^[-.\w]+$/), word).default({}),
  cpu: amount('', 'Give cores, or a quantity such as "250m"').optional(),
  memory: amount('Mi', 'Give MiB, or a quantity such as "1Gi"').optional(),
  ports: z.array(port).max(100).default([]),
});

const volume = z.strictObject({
  name: name.max(20),
  mountPath: text(1000).regex(/^\//, 'Give a path from /').describe('In every container'),
  size: amount('Gi', 'Give GiB, or a quantity such as "500Mi"')
    .optional()
    .describe('With it, the volume lasts until the capsule is deleted. Without, until it stops'),
});

/** As it is stored in its cluster. */
export const capsuleSpec = z.strictObject({
  name: name.max(52).regex(/^[a-z]/, 'Begin with a letter'),
  containers: z.array(container).min(1).max(20).refine(areDistinct, 'Give each container a name of its own'),
  volumes: z.array(volume).max(20).refine(areDistinct, 'Give each volume a name of its own').default([]),
  restart: z.enum(['Never', 'OnFailure', 'Always']).default('Never'),
});

export const createCapsule = capsuleSpec.superRefine(({ containers, volumes }, context) => {
  const check = (faultIn: typeof faultInCores, given: string | undefined, ...path: PropertyKey[]): void => {
    const message = given && faultIn(given);
    if (message) context.addIssue({ code: 'custom', message, path });
  };
  for (const [index, { cpu, memory }] of containers.entries()) {
    check(faultInCores, cpu, 'containers', index, 'cpu');
    check(faultInSize, memory, 'containers', index, 'memory');
  }
  for (const [index, each] of volumes.entries()) check(faultInSize, each.size, 'volumes', index, 'size');
});
export type CreateCapsule = z.infer<typeof createCapsule>;
giveExample(createCapsule, { name: 'web', containers: [{ image: 'nginx:1.29', cpu: '250m', ports: [80] }] });

export const capsule = z.object({
  name: z.string(),
  state: z.enum(['Pending', 'Running', 'Succeeded', 'Failed', 'Stopping', 'Stopped']),
  message: z.string().optional().describe('Why it does not start, or has failed'),
  address: z.string().optional().describe("Its pod's"),
  host: z.string().optional().describe("Where the cluster's pods reach its ports"),
  restart: z.string(),
  containers: z.array(
    z.object({
      name: z.string(),
      image: z.string(),
      state: z.enum(['Waiting', 'Running', 'Exited']),
      exitCode: z.int().optional(),
      restarts: z.int(),
    }),
  ),
  createdAt: moment,
});
export type Capsule = z.infer<typeof capsule>;
giveExample(capsule, {
  name: 'web',
  state: 'Running',
  address: '10.244.0.12',
  host: 'web.default.svc.cluster.local',
  restart: 'Never',
  containers: [{ name: 'main', image: 'nginx:1.29', state: 'Running', restarts: 0 }],
  createdAt: EXAMPLE_TIME,
});

export const capsuleLogQuery = z.strictObject({
  container: name.optional().describe('By default the first'),
  follow: z.stringbool().default(false),
  lines: z.coerce.number().int().min(1).max(1e6).optional().describe('How many of the last lines'),
});
export type CapsuleLogQuery = z.infer<typeof capsuleLogQuery>;
export const capsuleLog = textLike('Configuration complete; ready for start up\n');

export const execRequest = z.strictObject({
  command,
  container: name.optional().describe('By default the first'),
  stdin: z.string().optional(),
  timeout: z.number().positive().max(600).default(60).describe('Seconds'),
});
export type ExecRequest = z.infer<typeof execRequest>;
giveExample(execRequest, { command: ['echo', 'hello'], timeout: 10 });

export const execResult = z.object({ stdout: z.string(), stderr: z.string(), exitCode: z.int() });
export type ExecResult = z.infer<typeof execResult>;
giveExample(execResult, { stdout: 'hello\n', stderr: '', exitCode: 0 });
