import ipaddr from 'ipaddr.js';

export function inAnyCidr(address: string, cidrs: string[]): boolean {
  const parsed = ipaddr.process(address);
  return cidrs
    .map((cidr) => ipaddr.parseCIDR(cidr))
    .some((range) => range[0].kind() === parsed.kind() && parsed.match(range));
}

/** Whether an address is of the internet: not private, loopback, link-local, multicast or otherwise reserved. */
export const isPublic = (address: string): boolean => ipaddr.process(address).range() === 'unicast';

/** One spelling for each address, and IPv4 for one that is only mapped into IPv6. */
export const normalAddress = (address: string): string => ipaddr.process(address).toString();
