import { posix } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { NoSuchKey, S3 } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { fileNameOf, type SnapshotStore } from './store.ts';

/** Credentials, the region and another endpoint than Amazon's come from the usual AWS_* variables. */
export function s3Store({ hostname: Bucket, pathname }: URL): SnapshotStore {
  const { AWS_ENDPOINT_URL, AWS_REGION = 'us-east-1' } = process.env;
  const client = new S3({
    region: AWS_REGION,
    forcePathStyle: Boolean(AWS_ENDPOINT_URL),
    requestHandler: { connectionTimeout: 5000, socketTimeout: 60_000 },
    // We have a checksum of our own, and many other servers know none of Amazon's.
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  const objectOf = (id: string): { Bucket: string; Key: string } => ({
    Bucket,
    Key: posix.join(pathname, fileNameOf(id)).replace(/^\//, ''),
  });
  return {
    async write(id, lines) {
      await new Upload({
        client,
        params: { ...objectOf(id), Body: Readable.from(lines, { objectMode: false }) },
      }).done();
    },
    async *read(id) {
      const reply = await client.getObject(objectOf(id)).catch((error: unknown) => {
        if (!(error instanceof NoSuchKey)) throw error;
      });
      const input = reply?.Body as Readable | undefined;
      try {
        if (input) yield* createInterface({ input });
      } finally {
        input?.destroy();
      }
    },
    remove: (id) => client.deleteObject(objectOf(id)),
  };
}
