import ipaddr from 'ipaddr.js';
import type { Block } from '#libs/domain/addresses';

/** The first and the last of a run of addresses or ports. */
export type Range = [first: number, last: number];

/** nftables refuses a set whose ranges overlap. */
export function merged(ranges: Range[]): Range[] {
  const result: Range[] = [];
  for (const [first, last] of ranges.toSorted(([one], [other]) => one - other)) {
    const before = result.at(-1);
    if (before && first <= before[1] + 1) before[1] = Math.max(before[1], last);
    else result.push([first, last]);
  }
  return result;
}

/** None for IPv6, which the node does not carry. */
function rangesOfCidr(cidr: string): Range[] {
  const [address, length] = ipaddr.parseCIDR(cidr);
  if (address.kind() !== 'ipv4') return [];
  const size = 2 ** (32 - length);
  const number = Buffer.from(address.toByteArray()).readUInt32BE();
  const first = number - (number % size);
  return [[first, first + size - 1]];
}

export function rangesOf({ cidr, except = [] }: Block): Range[] {
  const holes = merged(except.flatMap(rangesOfCidr));
  return rangesOfCidr(cidr).flatMap(([first, last]) => {
    const starts = [first, ...holes.map(([, end]) => end + 1)];
    const ends = [...holes.map(([start]) => start - 1), last];
    return starts
      .map((start, index): Range => [Math.max(start, first), Math.min(ends[index] ?? last, last)])
      .filter(([start, end]) => start <= end);
  });
}

export const dotted = (number: number): string => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');

export function setOf(ranges: Range[], show: (number: number) => string = String): string {
  const elements = merged(ranges).map(([first, last]) =>
    first === last ? show(first) : `${show(first)}-${show(last)}`,
  );
  return `{ ${elements.join(', ')} }`;
}
