// Drives a server with the official MCP client, as an agent would.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { BUREAU_SERVER, BUREAU_TOKEN, PHOTO } = process.env;

async function connect(token) {
  const client = new Client({ name: "tstest", version: "1" });
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", BUREAU_SERVER), {
      requestInit: { headers: { Authorization: `Bearer ${token}` } },
    }),
  );
  return client;
}

await assert.rejects(connect("bur_unknown"), (e) => e.code === 401 && e.message.includes('"unauthorized"'));

const client = await connect(BUREAU_TOKEN);
client.onerror = (e) => assert.fail(e);
assert.match(client.getInstructions(), /idempotency_key/);

async function call(name, args, options) {
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  assert.ok(!result.isError, result.content[0].text);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result;
}

// It lists tools.
const { tools } = await client.listTools();
assert.ok(tools.length <= 40);
for (const name of ["contacts_create", "operations_list", "call_read", "call_write"]) {
  assert.ok(tools.some((tool) => tool.name === name), `${name} is not listed`);
}

// It writes, once.
const ana = { name: "Ana Ruiz", idempotency_key: "ana" };
const first = (await call("contacts_create", ana)).structuredContent;
const again = (await call("call_write", { name: "contacts_create", arguments: ana })).structuredContent;
assert.equal(first.data.name, "Ana Ruiz");
assert.deepEqual([again.replayed, again.data.id], [true, first.data.id]);

// It sends a file without base64, runs a job with progress, and gets the output.
const upload = (await call("files_upload_url", { name: "photo.png" })).structuredContent.data;
const stored = await (await fetch(upload.url, { method: upload.method, body: await readFile(PHOTO) })).json();
const progress = [];
const run = await call("image_resize", { input: stored.data.id, width: "32" }, { onprogress: (p) => progress.push(p) });
assert.equal(run.structuredContent.data.status, "succeeded");
assert.ok(progress.length > 0, "no progress was reported");
assert.ok(progress.every((p, i) => p.total === 1 && (i === 0 || p.progress > progress[i - 1].progress)));
const image = run.content.find((block) => block.type === "image");
const link = run.content.find((block) => block.type === "resource_link");
assert.equal(Buffer.from(image.data, "base64").readUInt32BE(16), 32); // a PNG's width
assert.equal((await client.readResource({ uri: link.uri })).contents[0].blob, image.data);

// It reads errors intact.
async function failure(name, args) {
  const result = await client.callTool({ name, arguments: args });
  const { error } = result.structuredContent;
  assert.equal(result.isError, true);
  assert.ok(result.content[0].text.startsWith(`Error (${error.code}): `));
  assert.match(error.request_id, /^req_/);
  assert.equal(error.docs_url, `${BUREAU_SERVER}/docs/errors#${error.code}`);
  assert.equal(error.retryable, false);
  return error;
}

const invalid = await failure("contacts_create", { emial: "jane@example.com" });
assert.equal(invalid.code, "validation_failed");
assert.deepEqual(invalid.field_errors.map((f) => [f.field, f.suggestion]), [["emial", "email"], ["name", undefined]]);

const quality = await failure("image_convert", { input: [stored.data.id], format: "jpeg", quality: 101 });
assert.deepEqual([quality.code, quality.param, quality.message], ["invalid_input", "quality", "must be at most 100"]);

await assert.rejects(client.callTool({ name: "contact_create", arguments: {} }), (e) => {
  assert.deepEqual([e.code, e.data.code, e.data.suggestions[0]], [-32602, "tool_not_found", "contacts_create"]);
  return true;
});

await client.close();
console.log(first.data.id);
