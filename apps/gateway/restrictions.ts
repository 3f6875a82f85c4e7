import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { unescape } from 'node:querystring';
import type { Role } from '#libs/contract/common';
import { KubeError } from '#libs/kube/kube-error';
import { isUpgrade } from '#libs/kube/proxy';

const decodedPath = ({ url = '' }: IncomingMessage): string => unescape(url.replace(/\?.*/s, ''));

/** Exec, attach, port-forward, or a stream through a proxy. A watch over WebSocket is none. */
export const isSession = (request: IncomingMessage): boolean =>
  isUpgrade(request) && /\/(exec|attach|portforward|proxy)(\/|$)/.test(decodedPath(request));

export const isChange = (request: IncomingMessage): boolean =>
  (request.method !== 'GET' && request.method !== 'HEAD') || isSession(request);

export function impersonation({ headersDistinct }: IncomingMessage): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headersDistinct).filter(([name]) => name.startsWith('impersonate-')));
}

/**
 * Kubernetes binds its controllers' powers to accounts in kube-system, and lets `edit` create any account and act as
 * it. RBAC cannot leave out one namespace, so that is done here.
 */
export function requireWithinRole(role: Role, request: IncomingMessage): void {
  if (role === 'admin') return;
  if (Object.keys(impersonation(request)).length > 0) {
    throw new KubeError(403, 'Forbidden', `The role ${role} cannot impersonate.`);
  }
  if (isChange(request) && /\/namespaces\/+kube-system(\/|$)/.test(decodedPath(request))) {
    throw new KubeError(403, 'Forbidden', 'Changing kube-system, or entering its pods, needs the role admin.');
  }
}
