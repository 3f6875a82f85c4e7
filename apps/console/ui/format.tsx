import { useEffect, useState, type ReactNode } from 'react';

const numbers = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const relative = new Intl.RelativeTimeFormat('en');
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
const TIME_UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export const showNumber = (value: number): string => numbers.format(value);

export const showCount = (count: number, noun: string): string =>
  `${showNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

export const showMoment = (time: string | number): string => absolute.format(new Date(time));

export function showBytes(bytes: number): string {
  const power = BYTE_UNITS.findLastIndex((_unit, index) => index === 0 || bytes >= 1024 ** index);
  return `${showNumber(bytes / 1024 ** power)} ${BYTE_UNITS[power]}`;
}

export function showDuration(seconds: number): string {
  const [unit, size] = TIME_UNITS.find(([, each]) => seconds >= each) ?? ['second', 1];
  return showCount(seconds / size, unit);
}

function showDistance(seconds: number): string {
  const [unit, size] = TIME_UNITS.find(([, each]) => Math.abs(seconds) >= each) ?? [];
  if (unit && size) return relative.format(Math.round(seconds / size), unit);
  return seconds > 30 ? 'within a minute' : 'just now';
}

export function Time({ at }: { at?: string }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 20_000);
    return () => clearInterval(timer);
  }, []);
  if (!at) return '–';
  return (
    <time dateTime={at} title={showMoment(at)}>
      {showDistance((Date.parse(at) - now) / 1000)}
    </time>
  );
}
