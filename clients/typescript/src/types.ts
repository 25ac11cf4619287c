import type { components, operations } from "./generated/openapi.js";
import type { Input } from "./scalars.js";

/** Every schema of the API by name, in its response form. */
export type Schemas = components["schemas"];
/** The id of a route in /openapi.json. */
export type Operation = keyof operations;

export type BoardInfo = Schemas["BoardInfo"];
export type Entry = Schemas["Entry"];
export type Friend = Schemas["Friend"];
export type GroupPage = Schemas["GroupPage"];
export type Page = Schemas["Page"];
export type Result = Schemas["Result"];
export type Standing = Schemas["Standing"];
export type Stats = Schemas["Stats"];
/** The request body that a webhook receives. */
export type WebhookEvent = Schemas["Event"];

export type BoardSubmission = Input<Schemas["BoardSubmission"]>;
export type Spec = Input<Schemas["Spec"]>;
export type Submission = Input<Schemas["Submission"]>;

/** User-defined JSON. */
export type Data = Record<string, unknown>;

export interface Abortable {
  signal?: AbortSignal;
}

export interface SubmitOptions extends Abortable {
  /** Defaults to a random key. Pass your own to retry a submit safely after `outcome_unknown`, within ten minutes. */
  idempotencyKey?: string;
}

export type Query<Id extends Operation> = Input<NonNullable<operations[Id]["parameters"]["query"]>>;
export type RankingQuery = Pick<Query<"getEntries">, "period" | "at" | "ago" | "scope">;
export type PageQuery = Omit<Query<"getEntries">, keyof RankingQuery | "profiles">;

type Json<Content, Otherwise> = keyof Content extends "application/json" ? Content[keyof Content] : Otherwise;
type Responses<Id extends Operation> = operations[Id]["responses"][keyof operations[Id]["responses"]];

/** The response type of a route. */
export type Reply<Id extends Operation> = Responses<Id> extends { content: infer Content } ? Json<Content, Response> : undefined;
export type JsonOperation = { [Id in Operation]: Reply<Id> extends Response ? never : Id }[Operation];

type Body<Content> = keyof Content extends "application/json" ? Input<Content[keyof Content]> : Blob | Uint8Array | string;
type BodyPart<Route> = Route extends { requestBody: { content: infer Content } }
  ? { body: Body<Content> }
  : Route extends { requestBody?: undefined }
    ? unknown
    : Route extends { requestBody?: { content: infer Content } }
      ? { body?: Body<Content> }
      : unknown;

/** The parts of a request. */
export type RawOptions<Id extends Operation> = SubmitOptions &
  Input<Pick<operations[Id]["parameters"], "path" | "query">> &
  BodyPart<operations[Id]>;

/** Excludes `progress`, which makes a route return JSON Lines and so requires `raw`. */
export type CallOptions<Id extends Operation> = RawOptions<Id> & { query?: object & { progress?: never } };
