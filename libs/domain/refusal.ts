/** A request that cannot be carried out as things stand. Its message is for the caller. */
export class RequestRefused extends Error {
  constructor(
    message: string,
    /** Whether what the request names has gone. */
    readonly isMissing = false,
  ) {
    super(message);
  }
}

/** For `.catch` on a request that vcm makes of itself, and that a user's may have overtaken. */
export function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof RequestRefused)) throw error;
  return undefined;
}
