import { z } from 'zod';
import { parseQuantity, QUANTITY } from './kube-quantity.ts';

// Kubernetes reads any suffix on any amount. So "512m" of memory is half a byte, and "4Gi" of CPU billions of cores.

const SIZE_HELP = 'Give a size with its unit, such as "512Mi" or "8Gi"';
const CORES_HELP = 'Give cores, such as 2, 0.5 or "500m"';
const COUNT_HELP = 'Give a whole number';

type Amount = z.ZodType<number, number | string>;

export const isBare = (given: number | string): boolean => /^\+?[\d.]+(e[-+]?\d+)?$/i.test(String(given));
const valueOf = (given: number | string): number => (typeof given === 'number' ? given : parseQuantity(given));

/** What is wrong with a size, if anything. A bare number is bytes, and below `leastBare` cannot be meant as such. */
export function faultInSize(given: number | string, leastBare = 2 ** 20): string | undefined {
  if (/[mun]$/.test(String(given))) return `"${given}" is a fraction of a byte. ${SIZE_HELP}`;
  const isSlip = isBare(given) && valueOf(given) > 0 && valueOf(given) < leastBare;
  return isSlip ? `That would be ${given} bytes. ${SIZE_HELP}` : undefined;
}

export const faultInCores = (given: number | string): string | undefined =>
  isBare(given) || String(given).endsWith('m') ? undefined : CORES_HELP;

/** For `superRefine`. */
export const refusing =
  <T>(faultIn: (given: T) => string | undefined) =>
  (given: T, context: z.RefinementCtx): void => {
    const message = faultIn(given);
    if (message) context.addIssue({ code: 'custom', message });
  };

const amount = (help: string, faultIn: (given: number | string) => string | undefined, round = Math.ceil): Amount =>
  z
    .union([z.number(), z.string().max(30).regex(QUANTITY, help)], help)
    .superRefine(refusing(faultIn))
    .transform((given) => round(valueOf(given)))
    .refine((value) => value >= 0 && value <= Number.MAX_SAFE_INTEGER, 'Give an amount from 0 to 8Pi')
    .describe(help);

/** It is read as bytes. */
export const size = (leastBare?: number): Amount => amount(SIZE_HELP, (given) => faultInSize(given, leastBare));
export const cores = amount(CORES_HELP, faultInCores, Number);
export const count = amount(COUNT_HELP, (given) => (Number.isInteger(valueOf(given)) ? undefined : COUNT_HELP));

const quantityText = z.coerce.string().regex(QUANTITY, 'Give a quantity such as 10m or 32Mi');
/** These two stay text, for Kubernetes to read. */
export const sizeText = quantityText.superRefine(refusing(faultInSize));
export const coresText = quantityText.superRefine(refusing(faultInCores));

export const resourceList = z
  .object({ cpu: coresText.optional(), memory: sizeText.optional(), 'ephemeral-storage': sizeText.optional() })
  .catchall(quantityText);
