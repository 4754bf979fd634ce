// Makes the call on each line of standard input, and prints its error. See clients_test.go.
import { createInterface } from "node:readline";
import { BureauError, Client } from "../../../../clients/typescript/dist/index.js";

for await (const line of createInterface({ input: process.stdin })) {
  const { server, token, workspace, method, operation, args } = JSON.parse(line);
  const client = new Client({ server, token, workspace, retryForMs: 0 });
  try {
    await (method === "download" ? client.download(args.id).next() : client[method](operation, args));
    console.log("{}");
  } catch (error) {
    console.log(JSON.stringify(error instanceof BureauError ? error.body : { foreign: String(error) }));
  }
}
