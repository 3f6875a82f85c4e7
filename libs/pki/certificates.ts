import 'reflect-metadata';
import { createPrivateKey, KeyObject, randomBytes, X509Certificate, type webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

/** A certificate and its private key, both PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Authority extends KeyPair {
  /** Certificates by which earlier authorities vouch for this one. They go with all that it issues. */
  chain?: string[];
  /** The authority before it, while that is still trusted. */
  former?: string;
  /** Of what it issues, if less than its own. */
  lifetimeMs?: number;
}

export interface CertificateRequest {
  commonName: string;
  /** Kubernetes reads this as the user's group. */
  organization?: string;
  /** Names and addresses to serve. Without any, the certificate is for a client. */
  hosts?: string[];
  /** A server that calls its like with the same certificate. */
  isPeer?: boolean;
}

// P-256 keys take a millisecond to make and to use; RSA keys would dominate the time to create a cluster.
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const VALID_FOR_MS = 3650 * 86_400_000;
const CLOCK_SKEW_MS = 300_000;

function validity(lifetimeMs = VALID_FOR_MS): { serialNumber: string; notBefore: Date; notAfter: Date } {
  return {
    serialNumber: `01${randomBytes(15).toString('hex')}`,
    notBefore: new Date(Date.now() - CLOCK_SKEW_MS),
    notAfter: new Date(Date.now() + lifetimeMs),
  };
}

const generateKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);

function toKeyPair(certificate: x509.X509Certificate, keys: webcrypto.CryptoKeyPair): KeyPair {
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { cert: `${certificate.toString('pem')}\n`, key };
}

const signingKeyOf = ({ key }: KeyPair): webcrypto.CryptoKey =>
  createPrivateKey(key).toCryptoKey(ALGORITHM, true, ['sign']);

async function certifyAuthority(
  subject: x509.Name,
  publicKey: x509.PublicKeyType,
  issuer: x509.Name,
  signingKey: webcrypto.CryptoKey,
): Promise<x509.X509Certificate> {
  return x509.X509CertificateGenerator.create({
    ...validity(),
    subject,
    issuer,
    publicKey,
    signingKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ],
  });
}

export async function createAuthority(commonName: string): Promise<KeyPair> {
  const [keys, name] = [await generateKeys(), new x509.Name([{ CN: [commonName] }])];
  return toKeyPair(await certifyAuthority(name, keys.publicKey, name, keys.privateKey), keys);
}

/** A certificate by which `signer` vouches for `authority`. */
export async function crossSign(signer: KeyPair, authority: KeyPair): Promise<string> {
  const { subjectName, publicKey } = new x509.X509Certificate(authority.cert);
  const issuer = new x509.X509Certificate(signer.cert).subjectName;
  return `${(await certifyAuthority(subjectName, publicKey, issuer, signingKeyOf(signer))).toString('pem')}\n`;
}

/** The same name and key for another term, so that nobody needs to be told. */
export const renewAuthority = async (authority: Authority): Promise<Authority> => ({
  ...authority,
  cert: await crossSign(authority, authority),
});

export const trustedBy = ({ cert, former = '' }: Authority): string => cert + former;

export async function issueCertificate(authority: Authority, request: CertificateRequest): Promise<KeyPair> {
  const { commonName, organization, hosts = [] } = request;
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  const usages = request.isPeer ? [serverAuth, clientAuth] : [hosts.length === 0 ? clientAuth : serverAuth];
  const names = [...new Set(hosts)].map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const);
  const issuer = new x509.X509Certificate(authority.cert);
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    ...validity(authority.lifetimeMs),
    subject: [...(organization ? [{ O: [organization] }] : []), { CN: [commonName] }],
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: signingKeyOf(authority),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension(usages),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
    ],
  });
  const { cert, key } = toKeyPair(certificate, keys);
  return { cert: [cert, ...(authority.chain ?? [])].join(''), key };
}

export const expiryOf = (cert: string): Date => new X509Certificate(cert).validToDate;

/** Whether a certificate that `authority` issued has had two thirds of its life. */
export const isDueForRenewal = (expiry: Date, { lifetimeMs = VALID_FOR_MS }: Authority): boolean =>
  expiry.getTime() - Date.now() < lifetimeMs / 3;

export const isNearItsEnd = ({ cert, key }: Authority): boolean => isDueForRenewal(expiryOf(cert), { cert, key });
