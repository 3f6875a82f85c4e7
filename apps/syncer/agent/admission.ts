import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { KubeError } from '#libs/kube/kube-error';
import { sendJson } from '#libs/kube/proxy';
import { Refusal } from '#libs/translate/refusal';
import type { PatchOperation } from '#libs/translate/service-allocation';

// An API server takes objects of 3 MiB, and a review holds two.
const LARGEST_REVIEW_BYTES = 7 * 2 ** 20;

export interface AdmissionRequest<T> {
  uid: string;
  operation: string;
  subResource?: string;
  namespace?: string;
  dryRun?: boolean;
  object: T;
  oldObject?: T | null;
}

export interface Verdict {
  patch?: PatchOperation[];
  warnings?: string[];
}

/** Answers an AdmissionReview. `decide` denies the request by throwing a Refusal. */
export async function answerReview<T>(
  request: IncomingMessage,
  response: ServerResponse,
  decide: (request: AdmissionRequest<T>) => Promise<Verdict> | Verdict,
): Promise<void> {
  if (!(Number(request.headers['content-length']) <= LARGEST_REVIEW_BYTES)) {
    throw new KubeError(413, 'RequestEntityTooLarge', 'The review is too large');
  }
  const review = (await json(request)) as { apiVersion: string; kind: string; request: AdmissionRequest<T> };
  let outcome: object;
  try {
    const { patch = [], warnings } = await decide(review.request);
    const change = patch.length > 0 && {
      patchType: 'JSONPatch',
      patch: Buffer.from(JSON.stringify(patch)).toString('base64'),
    };
    outcome = { allowed: true, warnings, ...change };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    outcome = { allowed: false, status: { code: 403, reason: 'Forbidden', message: error.message } };
  }
  sendJson(response, 200, {
    apiVersion: review.apiVersion,
    kind: review.kind,
    response: { uid: review.request.uid, ...outcome },
  });
}
