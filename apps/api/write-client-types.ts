import 'reflect-metadata';
import { writeFile } from 'node:fs/promises';
import { registerHooks } from 'node:module';
import type { Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { OpenAPI3 } from 'openapi-typescript';
import { ApiModule } from './api.module.ts';
import { describeApi } from './http/openapi.ts';

// A step of the build. A preview constructs nothing, so it needs only the names of what the controllers are given.
const controllers = Reflect.getMetadata('controllers', ApiModule) as Type[];
const providers = controllers
  .flatMap((controller) => Reflect.getMetadata('design:paramtypes', controller) as Type[])
  .map((provide) => ({ provide, useValue: {} }));
const app = await NestFactory.create({ module: class Routes {}, controllers, providers }, new FastifyAdapter(), {
  preview: true,
  logger: ['error'],
});
// The generator prints through the compiler's JavaScript API, which ended with TypeScript 6.
registerHooks({
  resolve: (specifier, context, next) => next(specifier === 'typescript' ? 'typescript-6' : specifier, context),
});
const { default: openapiTypes, astToString } = await import('openapi-typescript');
// A field that has a default may be left out of a request.
const types = await openapiTypes(describeApi(app) as OpenAPI3, { defaultNonNullable: false });
await writeFile('libs/client/schema.ts', astToString(types));
