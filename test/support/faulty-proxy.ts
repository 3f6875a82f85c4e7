import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { KubeError } from '#libs/kube/kube-error';
import { serveApi, Upstream } from '#libs/kube/proxy';
import { createAuthority, issueCertificate } from '#libs/pki/certificates';
import { renderKubeconfig } from '#libs/pki/kubeconfig';
import { closerOf, listen } from '#libs/runtime/listen';

const EXPIRED = { type: 'ERROR', object: { code: 410, reason: 'Expired', message: 'too old resource version' } };

/** Stands between vcm and the real super API server, and misbehaves when told to. */
export class FaultyProxy {
  watches = new Set();
  /** Called with each request. It may throw a KubeError. */
  before = () => undefined;
  /** Called once the server has acted on a request. */
  after = () => undefined;

  async start(kubectl, kubeconfig) {
    const upstream = new Upstream(await kubectl.connection());
    const authority = await createAuthority('proxy-ca');
    const server = createServer(await issueCertificate(authority, { commonName: 'proxy', hosts: ['127.0.0.1'] }));
    serveApi(server, async (request, response) => {
      this.before(request);
      await upstream.forward(request, response, request.url, {});
      if (request.url.includes('watch=true') && !response.closed)
        this.watches.add(response.once('close', () => this.watches.delete(response)));
      this.after(request);
    });
    this.close = closerOf(server);
    const url = `https://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`;
    writeFileSync(
      kubeconfig,
      renderKubeconfig({ name: 'proxy', server: url, ca: authority.cert, user: { token: 'none' } }),
    );
    return this;
  }

  /** The watches that are open now stay open, and say nothing more. */
  silenceWatches() {
    for (const response of this.watches) response.write = response.end = () => true;
  }

  expireWatches() {
    for (const response of this.watches) response.write(`${JSON.stringify(EXPIRED)}\n`);
  }

  /** Every other call, until the returned function is called. */
  throttle() {
    let calls = 0;
    this.before = () => {
      if (++calls % 2 === 0) throw new KubeError(429, 'TooManyRequests', 'Slow down');
    };
    return () => (this.before = () => undefined);
  }
}
