import { Agent, WebSocket } from 'undici';
import type { Connection } from './connection.ts';
import { KubeError } from './kube-error.ts';
import type { ObjectRef } from './objects.ts';
import { pathOf, PODS } from './resources.ts';

// The first byte of each message.
const [STDIN, STDOUT, STDERR, OUTCOME, CLOSE] = [0, 1, 2, 3, 255];

export interface Exec {
  pod: ObjectRef;
  container: string;
  command: string[];
  stdin?: string;
  mostBytes: number;
  signal: AbortSignal;
}

interface Outcome {
  status: string;
  message?: string;
  details?: { causes?: { reason: string; message: string }[] };
}

function exitCodeIn({ status, message = 'The command ended without a word', details }: Partial<Outcome>): number {
  const code = status === 'Success' ? '0' : details?.causes?.find(({ reason }) => reason === 'ExitCode')?.message;
  if (!code) throw new KubeError(422, 'Invalid', message);
  return Number(code);
}

/** Runs a command in a container, to its end. */
export async function execInPod(
  { server, tls }: Connection,
  exec: Exec,
): Promise<{ stdout: string; stderr: string; exitCode: number }> {
  const { pod, container, command, stdin, mostBytes, signal } = exec;
  const query = new URLSearchParams({ container, stdout: 'true', stderr: 'true', stdin: String(stdin !== undefined) });
  for (const word of command) query.append('command', word);
  await using cleanUp = new AsyncDisposableStack();
  const dispatcher = cleanUp.adopt(new Agent({ connect: tls, allowH2: false }), (agent) => agent.destroy());
  const socket = new WebSocket(`${server}${pathOf(PODS, pod)}/exec?${query.toString()}`, {
    protocols: ['v5.channel.k8s.io'],
    dispatcher,
  });
  cleanUp.defer(() => socket.close());
  socket.binaryType = 'arraybuffer';
  const chunks: Buffer[] = [];
  let bytes = 0;
  await new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    socket.addEventListener('close', resolve);
    socket.addEventListener('open', () => {
      if (stdin === undefined) return;
      socket.send(Buffer.concat([Buffer.of(STDIN), Buffer.from(stdin)]));
      socket.send(Buffer.of(CLOSE, STDIN));
    });
    socket.addEventListener('message', ({ data }) => {
      if ((bytes += (data as ArrayBuffer).byteLength) <= mostBytes) chunks.push(Buffer.from(data as ArrayBuffer));
      else
        reject(
          new KubeError(422, 'Invalid', `The command wrote more than ${mostBytes / 2 ** 20} MiB. Use kubectl exec.`),
        );
    });
  });
  const textOf = (channel: number): string =>
    Buffer.concat(chunks.flatMap((chunk) => (chunk[0] === channel ? chunk.subarray(1) : []))).toString();
  return {
    stdout: textOf(STDOUT),
    stderr: textOf(STDERR),
    exitCode: exitCodeIn(JSON.parse(textOf(OUTCOME) || '{}') as Partial<Outcome>),
  };
}
