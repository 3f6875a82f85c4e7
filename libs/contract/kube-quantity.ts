export const QUANTITY = /^\+?(\d+\.?\d*|\.\d+)(?:([KMGTPE]i|[numkMGTPE])|[eE]([-+]?\d+))?$/;

const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** The number that a Kubernetes quantity, such as `500m` or `2Gi`, stands for. NaN for other text. */
export function parseQuantity(text: string): number {
  const [, digits, suffix = '', exponent] = QUANTITY.exec(text) ?? [];
  if (suffix.endsWith('i')) return Number(digits) * 1024 ** BINARY.indexOf(suffix);
  return Number(`${digits}e${exponent ?? 3 * (DECIMAL.indexOf(suffix) - 3)}`);
}

export function formatBytes(bytes: number): string {
  const power = BINARY.findLastIndex((_suffix, index) => index === 0 || (bytes > 0 && bytes % 1024 ** index === 0));
  return `${bytes / 1024 ** power}${BINARY[power]}`;
}
