import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';

/** The guard reads `{tenant}` for every route, so no handler declares it. */
function withPathParameters(document: OpenAPIObject): OpenAPIObject {
  for (const [path, item] of Object.entries(document.paths)) {
    const names = path.match(/(?<=\{)\w+/g) ?? [];
    item.parameters = names.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } }));
  }
  return document;
}

export function serveOpenApi(app: INestApplication): void {
  const header = new DocumentBuilder()
    .setTitle('VirtualCluster Manager')
    .setDescription('A real Kubernetes cluster for every team, on one shared cluster.')
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key' })
    .build();
  const options = { operationIdFactory: (_controller: string, method: string): string => method };
  SwaggerModule.setup('docs', app, () => withPathParameters(SwaggerModule.createDocument(app, header, options)), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
  });
}
