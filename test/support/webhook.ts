import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { createAuthority, issueCertificate } from '#libs/pki/certificates';
import { closerOf, listen } from '#libs/runtime/listen';

/** An admission webhook in this process. `patchFor` gives the JSON patch for an object. */
export async function startWebhook(host, patchFor = (_object) => []) {
  const authority = await createAuthority('webhook-ca');
  const identity = await issueCertificate(authority, { commonName: 'webhook', hosts: [host] });
  const seen = [];
  const server = createServer(identity, (incoming, response) => {
    void json(incoming).then(({ apiVersion, kind, request }) => {
      seen.push(request.name);
      const verdict = {
        uid: request.uid,
        allowed: true,
        patchType: 'JSONPatch',
        patch: btoa(JSON.stringify(patchFor(request.object))),
      };
      response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ apiVersion, kind, response: verdict }));
    });
  });
  const close = closerOf(server);
  const clientConfig = { url: `https://${host}:${await listen(server, host, 0)}`, caBundle: btoa(authority.cert) };
  const configurationFor = (resource) => ({
    webhooks: [
      {
        name: 'test.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig,
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: [resource] }],
      },
    ],
  });
  return { configurationFor, seen, close };
}
