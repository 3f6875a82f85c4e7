import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

/** A range of addresses less some of its parts, as a NetworkPolicy has it. */
export interface Block {
  cidr: string;
  except?: string[];
}

export const EVERYWHERE = ['0.0.0.0/0', '::/0'];

/** All but private, loopback, link-local and multicast addresses, tunnels to those, and Azure's host agent. */
export const INTERNET: Block[] = [
  {
    cidr: '0.0.0.0/0',
    except: [
      '0.0.0.0/8',
      '10.0.0.0/8',
      '100.64.0.0/10',
      '127.0.0.0/8',
      '168.63.129.16/32',
      '169.254.0.0/16',
      '172.16.0.0/12',
      '192.0.0.0/24',
      '192.168.0.0/16',
      '198.18.0.0/15',
      '224.0.0.0/3',
    ],
  },
  { cidr: '2000::/3', except: ['2001::/32', '2002::/16'] },
];

export const PRIVATE_RANGES = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'];

/** Of the size that a cluster's range of pod addresses usually has. */
export const networkAround = (address: string): string =>
  address.includes(':')
    ? `${ipaddr.IPv6.networkAddressFromCIDR(`${address}/56`).toString()}/56`
    : address.replace(/\d+\.\d+$/, '0.0/16');

/** One spelling for each address, and IPv4 for one that is only mapped into IPv6. */
export const normalAddress = (address: string): string => ipaddr.process(address).toString();

export const cidrOf = (address: string): string => `${address}/${address.includes(':') ? 128 : 32}`;

export const asCidrs = (addresses: string[]): string[] => addresses.filter((each) => isIP(each)).map(cidrOf);

function covers(outer: string, inner: string): boolean {
  const [range, [first, length]] = [ipaddr.parseCIDR(outer), ipaddr.parseCIDR(inner)];
  return range[0].kind() === first.kind() && range[1] <= length && first.match(range);
}

export function inAnyCidr(address: string, cidrs: string[]): boolean {
  const single = cidrOf(normalAddress(address));
  return cidrs.some((cidr) => covers(cidr, single));
}

export const isLoopback = (address: string): boolean => inAnyCidr(address, ['127.0.0.0/8', '::1/128']);

export const inAnyBlock = (address: string, blocks: Block[]): boolean =>
  blocks.some(({ cidr, except = [] }) => inAnyCidr(address, [cidr]) && !inAnyCidr(address, except));

/** The addresses that are in both. Two ranges are either apart, or one is within the other. */
export function intersectBlocks(one: Block, other: Block): Block[] {
  const cidr = covers(one.cidr, other.cidr) ? other.cidr : covers(other.cidr, one.cidr) ? one.cidr : undefined;
  const holes = [...new Set([...(one.except ?? []), ...(other.except ?? [])])];
  if (!cidr || holes.some((hole) => covers(hole, cidr))) return [];
  return [{ cidr, except: holes.filter((hole) => covers(cidr, hole)) }];
}

export const withoutCidrs = (blocks: Block[], except: string[]): Block[] =>
  blocks.flatMap((block) => intersectBlocks(block, { cidr: block.cidr, except }));
