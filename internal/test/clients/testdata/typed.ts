// Is only type-checked, with the types of a workspace that has projects. See manual_test.go.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Client, verifyWebhook } from "bureau-client";
import type { Operations } from "./operations.js";

const bureau = new Client<Operations>({ server: "" });
const project = await bureau.call("projects.create", { name: "Relaunch", state: "active" });
export const budget: number | null = project.budget_cents;
export const client: string | undefined = project.company?.name;
export const created: number | undefined = (await bureau.run("projects.import", { input: "" })).result.info?.created;
for await (const item of bureau.items("projects.list", {})) item.name.trim();
for await (const chunk of bureau.stream("projects.export", {})) chunk.subarray(1);

createServer(async (request) => (await verifyWebhook("", request.headers, await buffer(request))).data.id);
await verifyWebhook("", new Request("").headers, "");

// @ts-expect-error: the field is not known
await bureau.call("projects.create", { name: "A", nmae: "A" });
// @ts-expect-error: the choice is not known
await bureau.call("projects.create", { name: "A", state: "over" });
// @ts-expect-error: it is no list
bureau.items("projects.get", { id: "" });
// @ts-expect-error: it is no job
await bureau.run("projects.export", {});
// @ts-expect-error: it is no file
bureau.stream("projects.list", {});
