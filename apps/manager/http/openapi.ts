import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';

interface Body {
  required?: boolean;
  content: Record<string, { schema?: { required?: string[] } }>;
}

/** The guard reads `{tenant}` for every route, so no handler declares it. */
function withPathParameters(document: OpenAPIObject): OpenAPIObject {
  for (const [path, item] of Object.entries(document.paths)) {
    const names = path.match(/(?<=\{)\w+/g) ?? [];
    item.parameters = names.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } }));
  }
  return document;
}

/** Nest gives every reply its route's media type, and takes every body for required. */
function withTrueBodies(document: OpenAPIObject): OpenAPIObject {
  const operations = Object.values(document.paths).flatMap(({ get, post, put, patch, delete: remove }) => [
    get,
    post,
    put,
    patch,
    remove,
  ]);
  for (const { responses, requestBody } of operations.filter((each) => each !== undefined)) {
    const failure = responses.default as Body;
    failure.content = { 'application/problem+json': Object.values(failure.content)[0] ?? {} };
    const body = requestBody as Body | undefined;
    if (body) body.required = Boolean(body.content['application/json']?.schema?.required?.length);
  }
  return document;
}

export function describeApi(app: INestApplication): OpenAPIObject {
  const header = new DocumentBuilder()
    .setTitle('VirtualCluster Manager')
    .setDescription('A real Kubernetes cluster for every team, on one shared cluster.')
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key' })
    .build();
  const options = { operationIdFactory: (_controller: string, method: string): string => method };
  return withTrueBodies(withPathParameters(SwaggerModule.createDocument(app, header, options)));
}

export function serveOpenApi(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => describeApi(app), { jsonDocumentUrl: 'openapi.json', raw: ['json'] });
}
