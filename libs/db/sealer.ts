import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const FORMAT = 'v1';
const CIPHER = 'aes-256-gcm';

/** Encrypts what the database must not hold in the clear. A value opens only for the `owner` it was sealed for. */
export class Sealer {
  private readonly key: Buffer;

  constructor(masterKey: string) {
    this.key = Buffer.from(hkdfSync('sha256', masterKey, '', 'vcm database', 32));
  }

  seal(owner: string, value: object): string {
    return this.sealBytes(owner, Buffer.from(JSON.stringify(value)));
  }

  open<T>(owner: string, sealed: string): T {
    return JSON.parse(this.openBytes(owner, sealed).toString()) as T;
  }

  sealBytes(owner: string, bytes: Buffer): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.key, nonce).setAAD(Buffer.from(owner));
    const body = Buffer.concat([cipher.update(bytes), cipher.final()]);
    return [FORMAT, ...[nonce, cipher.getAuthTag(), body].map((part) => part.toString('base64url'))].join('.');
  }

  openBytes(owner: string, sealed: string): Buffer {
    const [format, nonce = '', tag = '', body = ''] = sealed.split('.');
    if (format !== FORMAT) throw new Error('The value is sealed in an unknown format');
    const decipher = createDecipheriv(CIPHER, this.key, Buffer.from(nonce, 'base64url'), { authTagLength: 16 });
    decipher.setAAD(Buffer.from(owner)).setAuthTag(Buffer.from(tag, 'base64url'));
    return Buffer.concat([decipher.update(body, 'base64url'), decipher.final()]);
  }
}
