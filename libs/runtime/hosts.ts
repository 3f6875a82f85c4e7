import { networkInterfaces } from 'node:os';

/** The name or address in a URL, without the brackets of IPv6. */
export const hostIn = (url: string): string => URL.parse(url)?.hostname.replace(/^\[|\]$/g, '') ?? '';

export const localAddresses = (): string[] =>
  Object.values(networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address));
