// Carries out one command for each line of standard input. See drivers_test.go.
import { createInterface } from "node:readline";
import { BureauError, Client, verifyWebhook } from "../../../../clients/typescript/dist/index.js";

const token = process.env.BUREAU_TOKEN;
let client;

async function all(values) {
  const list = [];
  for await (const value of values) list.push(value);
  return list;
}

const text = async (chunks) => Buffer.concat(await all(chunks)).toString();

const methods = {
  call: (c) => client.call(c.operation, c.args, { awaitApproval: c.await_approval }),
  not_a_number: (c) => client.call(c.operation, { id: c.id, [c.text]: NaN }),
  items: (c) => all(client.items(c.operation, c.args)),
  run: (c) => client.run(c.operation, c.args),
  upload: (c) => client.upload(c.id, new Blob([c.text])),
  download: (c) => text(client.download(c.id)),
  stream: (c) => text(client.stream(c.operation, c.args)),
  verify: (c) => verifyWebhook(c.id, c.args, Buffer.from(c.text)),
  async follow(c) {
    const changes = [];
    for await (const page of client.follow({ cursor: c.id, kinds: [c.text] })) {
      if (changes.push(...page.data) >= c.count) return changes;
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line);
  client = new Client(command.server ? { server: command.server, token, retryForMs: 1000 } : { server: process.env.BUREAU_SERVER, token });
  try {
    console.log(JSON.stringify({ data: await methods[command.method](command) }));
  } catch (error) {
    if (!(error instanceof BureauError)) throw error;
    console.log(JSON.stringify({ error: error.body, text: error.message }));
  }
}
