// Creates a contact through the types that were generated from /v1/openapi.json.
import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { paths } from "./bureau.js";

const client = createClient<paths>({
  baseUrl: process.env.BUREAU_SERVER,
  headers: { Authorization: `Bearer ${process.env.BUREAU_TOKEN}` },
});

const created = await client.POST("/v1/contacts", { body: { name: "Ana Ruiz", tags: ["lead"] } });
assert.ok(created.data, JSON.stringify(created.error));
const id: string = created.data.data.id;

const found = await client.GET("/v1/contacts/{id}", { params: { path: { id } } });
assert.equal(found.data?.data.name, "Ana Ruiz");

// @ts-expect-error: the types know that a contact needs a name.
const refused = await client.POST("/v1/contacts", { body: { email: "jane@example.com" } });
assert.ok(refused.error);
assert.equal(refused.error.error.code, "validation_failed");
assert.equal(refused.error.error.field_errors?.[0].field, "name");

console.log(id);
