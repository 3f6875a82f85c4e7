import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { z } from 'zod';
import { problem } from '#libs/contract/common';
import { exampleOf } from '#libs/contract/examples';
import type { Access } from '../auth/access.ts';
import { sharedFailuresOf } from './failures.ts';
import { Problem } from './problem.ts';

type Schema = Record<string, unknown>;
type Content = Record<string, { schema: Schema; example?: unknown }>;

/** The parts of an operation that are completed here. */
interface Described {
  'x-needs': Access;
  'x-csv'?: string;
  parameters: { name: string; in: string; required?: boolean; schema?: Schema }[];
  requestBody?: { required?: boolean; content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

function toJsonSchema(schema: z.ZodType, io: 'input' | 'output'): Schema {
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, { io });
  return { ...converted, example: exampleOf(schema) };
}

/** The guard reads `{tenant}` for every route, so few handlers declare it. The key is no parameter. */
function completeParameters(operation: Described, path: string): void {
  const declared = operation.parameters.filter(({ name }) => name !== 'authorization');
  const missing = (path.match(/(?<=\{)\w+/g) ?? [])
    .filter((name) => !declared.some((each) => each.in === 'path' && each.name === name))
    .map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } }));
  operation.parameters = [...missing, ...declared];
}

/** Nest takes every body for required, and knows one media type for a reply. */
function completeBodies(operation: Described): void {
  const { requestBody, responses, 'x-csv': csv } = operation;
  for (const body of [requestBody, ...Object.values(responses)]) {
    for (const [type, media] of Object.entries(body?.content ?? {})) {
      const { example, ...schema } = media.schema;
      Object.assign(body?.content ?? {}, { [type]: { schema, example } });
    }
  }
  if (requestBody) requestBody.required = requestBody.content['application/json']?.schema.default === undefined;
  if (csv) Object.assign(responses[200]?.content ?? {}, { 'text/csv': { schema: { type: 'string' }, example: csv } });
  delete operation['x-csv'];
}

function completeFailures({ responses, parameters, 'x-needs': needs }: Described, path: string, method: string): void {
  const own = Object.entries(responses)
    .map(([status, { description }]): [number, string] => [Number(status), description])
    .filter(([status]) => status >= 400);
  const shared = sharedFailuresOf({ path, method, needs, hasQuery: parameters.some((each) => each.in === 'query') });
  for (const [status, failures] of Map.groupBy([...own, ...shared], ([each]) => each)) {
    const reasons = failures.map(([, reason]) => reason);
    const example = new Problem(status, reasons[0] ?? '').details;
    responses[status] = {
      description: reasons.join(' Or: '),
      content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' }, example } },
    };
  }
}

export function describeApi(app: INestApplication): OpenAPIObject {
  const header = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('VirtualCluster Manager')
    .setDescription('A real Kubernetes cluster for every team, on one shared cluster.')
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key' })
    .build();
  const document = SwaggerModule.createDocument(app, header, {
    operationIdFactory: (_controller, method) => method,
    standardSchemaConverter: (schema, { schemaType }) => ({ schema: toJsonSchema(schema as z.ZodType, schemaType) }),
  });
  for (const [path, item] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(item as Record<string, Described>)) {
      completeParameters(operation, path);
      completeBodies(operation);
      completeFailures(operation, path, method);
    }
  }
  return { ...document, components: { ...document.components, schemas: { Problem: toJsonSchema(problem, 'output') } } };
}

export function serveOpenApi(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => describeApi(app), { jsonDocumentUrl: 'openapi.json', raw: ['json'] });
}
