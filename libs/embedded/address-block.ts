import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:net';
import { UserError } from '#libs/runtime/errors';
import { readIfPresent, writePrivateFile } from '#libs/runtime/files';

const FIRST = 128;
const COUNT = 112;

/** The addresses of one embedded super cluster: all of 10.N.0.0/16. */
export class AddressBlock {
  readonly cidr: string;
  /** The two ends of the link between this machine and the node. */
  readonly hostIp: string;
  readonly nodeIp: string;
  readonly linkName: string;
  /** The node's way out, and the DNS server on it. */
  readonly uplinkCidr: string;
  readonly uplinkDns: string;
  readonly podCidr: string;
  readonly serviceCidr: string;
  readonly apiIp: string;

  constructor(readonly number: number) {
    const prefix = `10.${number}`;
    this.cidr = `${prefix}.0.0/16`;
    this.hostIp = `${prefix}.0.1`;
    this.nodeIp = `${prefix}.0.2`;
    this.linkName = `vcm${number}`;
    this.uplinkCidr = `${prefix}.1.0/24`;
    this.uplinkDns = `${prefix}.1.3`;
    this.podCidr = `${prefix}.16.0/20`;
    this.serviceCidr = `${prefix}.128.0/17`;
    this.apiIp = `${prefix}.128.1`;
  }
}

/** The second bytes of the 10.x networks that this machine has routes into. The kernel lists them as reversed hex. */
async function routedNumbers(): Promise<Set<number>> {
  const routes = (await readFile('/proc/net/route', 'utf8')).matchAll(/^\S+\s+\w{4}(\w{2})0A\s/gm);
  return new Set(routes.map(([, second = '']) => Number.parseInt(second, 16)));
}

/** An abstract socket is a lock within this network namespace, which ends with its process. */
async function lock(number: number): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  return once(server.listen(`\0vcm-address-block-${number}`), 'listening').then(
    () => server,
    () => undefined,
  );
}

/** The block that is saved at `path`, or the first time one that nothing else on this machine uses. */
export async function claimAddressBlock(path: string, cleanUp: AsyncDisposableStack): Promise<AddressBlock> {
  const saved = await readIfPresent(path);
  const routed = await routedNumbers();
  const offset = randomInt(COUNT);
  const unrouted = Array.from({ length: COUNT }, (_, index) => FIRST + ((offset + index) % COUNT)).filter(
    (number) => !routed.has(number),
  );
  for (const number of saved ? [Number(saved)] : unrouted) {
    if (!cleanUp.use(await lock(number))) continue;
    if (!saved) await writePrivateFile(path, String(number));
    return new AddressBlock(number);
  }
  const wanted = saved ? new AddressBlock(Number(saved)).cidr : 'a free /16 in 10.128.0.0/9';
  throw new UserError(`The embedded super cluster needs ${wanted}. Stop the other vcm or network that is using it.`);
}
