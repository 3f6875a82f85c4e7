import { InvalidArgumentError } from 'commander';

/** A parser that takes a value as it is, if `isValid` does. */
export function checked(isValid: (text: string) => unknown, help: string): (text: string) => string {
  return (text) => {
    if (!isValid(text)) throw new InvalidArgumentError(help);
    return text;
  };
}

const isPort = (text: string): boolean => /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535;
export const port = (text: string): number => Number(checked(isPort, 'Give a port from 1 to 65535.')(text));

/** Whether a secret that is sent there stays off the network, or is encrypted. */
export const isSafeAddress = (text: string): boolean =>
  URL.canParse(text) && /^(https:\/\/|http:\/\/(127\.0\.0\.1|localhost)(:\d+)?(\/|$))/.test(text);
