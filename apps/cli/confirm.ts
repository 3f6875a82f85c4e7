import { createInterface } from 'node:readline/promises';
import { Option } from 'commander';
import { UserError } from '#libs/runtime/errors';

export interface ConfirmOptions {
  yes?: boolean;
}

export const yesOption = (): Option => new Option('-y, --yes', 'do not ask on a terminal');

/** A script has nobody to ask, and means what it says. */
export const willAsk = ({ yes }: ConfirmOptions): boolean => !yes && process.stdin.isTTY === true;

/** Throws unless the person at the terminal agrees. */
export async function confirm(question: string, options: ConfirmOptions): Promise<void> {
  if (!willAsk(options)) return;
  using lines = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject the question.
  const answer = await lines.question(`${question} [y/N] `).catch(() => '');
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError('Nothing was changed.');
}
