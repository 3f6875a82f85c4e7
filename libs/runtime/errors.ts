/** A failure that the person running the program can mend. It is shown as one message, without a stack. */
export class UserError extends Error {}

/** The message of an error, followed by those of its causes. */
export function describeError(error: unknown): string {
  if (!Error.isError(error)) return String(error);
  const message = error.message || errorCode(error) || error.name;
  const cause = error.cause === undefined ? '' : describeError(error.cause);
  return message.includes(cause) ? message : `${message}: ${cause}`;
}

/** A system error's code, such as ENOENT. */
export function errorCode(error: unknown): string | undefined {
  return typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : undefined;
}
