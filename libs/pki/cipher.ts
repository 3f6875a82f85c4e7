import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const FORMAT = 'v1';
const CIPHER = 'aes-256-gcm';

/** Encrypts what the database must not hold in the clear. A value decrypts only for the `owner` it was encrypted for. */
export class Cipher {
  private readonly key: Buffer;

  constructor(masterKey: string) {
    this.key = Buffer.from(hkdfSync('sha256', masterKey, '', 'vcm database', 32));
  }

  encrypt(owner: string, value: object): string {
    return this.encryptBytes(owner, Buffer.from(JSON.stringify(value)));
  }

  decrypt<T>(owner: string, encrypted: string): T {
    return JSON.parse(this.decryptBytes(owner, encrypted).toString()) as T;
  }

  encryptBytes(owner: string, bytes: Buffer): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.key, nonce).setAAD(Buffer.from(owner));
    const body = Buffer.concat([cipher.update(bytes), cipher.final()]);
    return [FORMAT, ...[nonce, cipher.getAuthTag(), body].map((part) => part.toString('base64url'))].join('.');
  }

  decryptBytes(owner: string, encrypted: string): Buffer {
    const [format, nonce = '', tag = '', body = ''] = encrypted.split('.');
    if (format !== FORMAT) throw new Error('The value is encrypted in an unknown format');
    const decipher = createDecipheriv(CIPHER, this.key, Buffer.from(nonce, 'base64url'), { authTagLength: 16 });
    decipher.setAAD(Buffer.from(owner)).setAuthTag(Buffer.from(tag, 'base64url'));
    return Buffer.concat([decipher.update(body, 'base64url'), decipher.final()]);
  }
}
