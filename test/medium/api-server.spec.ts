import { afterAll, beforeAll } from '@jest/globals';
import { describeIsolationWatch } from './api-server/isolation-watch.ts';
import { describeLedger } from './api-server/ledger.ts';
import { describeReflector } from './api-server/reflector.ts';
import { ApiServer } from './api-server/server.ts';

// Each spec file runs in a network of its own, so the tests that share a server are run from this one.
const server = new ApiServer();
beforeAll(() => server.start());
afterAll(() => server.dispose());

describeReflector(server);
describeLedger(server);
describeIsolationWatch(server);
