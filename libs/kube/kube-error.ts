/** An API server's answer other than success. */
export class KubeError extends Error {
  /** From the reply's Retry-After header. */
  retryAfterMs?: number;

  constructor(
    readonly status: number,
    /** Such as NotFound, AlreadyExists or Conflict. */
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }

  static fromReply(status: number, body: string): KubeError {
    try {
      const { reason = '', message = body } = JSON.parse(body) as { reason?: string; message?: string };
      return new KubeError(status, reason, message);
    } catch {
      return new KubeError(status, '', body.trim() || `HTTP ${status}`);
    }
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}

/** For `.catch`: turns the given statuses into `undefined`. */
export function tolerate(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
    return undefined;
  };
}
