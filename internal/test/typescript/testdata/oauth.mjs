// Connects the official MCP client with only the server's URL, and plays the
// person who signs in and consents on the console's pages.
import assert from "node:assert/strict";
import { auth, UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { BUREAU_SERVER, PASSWORD } = process.env;
const serverUrl = new URL("/mcp", BUREAU_SERVER);
const callback = "https://assistant.example/callback"; // never fetched

const held = {};
const provider = {
  redirectUrl: callback,
  clientMetadata: { client_name: "Test assistant", redirect_uris: [callback], token_endpoint_auth_method: "none" },
  state: () => "the state",
  clientInformation: () => held.client,
  saveClientInformation: (client) => void (held.client = client),
  tokens: () => held.tokens,
  saveTokens: (tokens) => void (held.tokens = tokens),
  codeVerifier: () => held.verifier,
  saveCodeVerifier: (verifier) => void (held.verifier = verifier),
  redirectToAuthorization: (url) => void (held.authorization = url),
};
const transport = () => new StreamableHTTPClientTransport(serverUrl, { authProvider: provider });

// browse follows redirects as far as the edge of the server's site.
const cookies = new Map();
async function browse(url, form) {
  const response = await fetch(url, {
    redirect: "manual",
    headers: { Cookie: [...cookies.values()].join("; ") },
    ...(form && { method: "POST", body: new URLSearchParams(form) }),
  });
  for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
  const page = { url, status: response.status, text: await response.text() };
  if (!response.headers.has("Location")) return page;
  const next = new URL(response.headers.get("Location"), url);
  return next.origin === serverUrl.origin ? browse(next) : { url: next };
}

function submit(page, fields) {
  const hidden = [...page.text.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map((match) => match.slice(1));
  return browse(page.url, [...hidden, ...Object.entries(fields)]);
}

// Discovery and registration.
await assert.rejects(new Client({ name: "tstest", version: "1" }).connect(transport()), UnauthorizedError);
assert.match(held.client.client_id, /^cli_/);
assert.equal(held.authorization.searchParams.get("resource"), serverUrl.href);

// A foreign redirect is refused, and not followed.
const foreign = new URL(held.authorization);
foreign.searchParams.set("redirect_uri", "https://other.example/callback");
assert.equal((await browse(foreign)).status, 400);

// Signing in, and consent.
const consent = await submit(await browse(held.authorization), { username: "ana", password: PASSWORD });
assert.match(consent.text, /Test assistant/);
assert.match(consent.text, /assistant\.example/);
const back = (await submit(consent, { to: "acme", scopes: "crm:write", answer: "allow" })).url;
assert.equal(back.origin + back.pathname, callback);
assert.equal(back.searchParams.get("state"), "the state");
assert.equal(back.searchParams.get("iss"), serverUrl.origin);
const authorizationCode = back.searchParams.get("code");

// A wrong verifier is refused.
const invalidGrant = { errorCode: "invalid_grant" };
await assert.rejects(auth({ ...provider, codeVerifier: () => "x".repeat(43) }, { serverUrl, authorizationCode }), invalidGrant);

// A tool call, within the scopes that were granted.
await transport().finishAuth(authorizationCode);
const client = new Client({ name: "tstest", version: "1" });
await client.connect(transport());
const made = await client.callTool({ name: "contacts_create", arguments: { name: "Ana Ruiz" } });
assert.ok(!made.isError, made.content[0].text);
assert.equal((await client.callTool({ name: "tasks_list" })).structuredContent.error.code, "missing_required_scope");

// A refresh, which the client makes by itself when its access token fails.
const first = held.tokens;
held.tokens = { ...first, access_token: "bura_stale" };
assert.equal((await client.callTool({ name: "contacts_list" })).structuredContent.data.length, 1);
assert.notEqual(held.tokens.refresh_token, first.refresh_token);

// Eight sessions start from the same stale tokens and refresh at once, twice over.
for (let round = 0; round < 2; round++) {
  const stale = { ...held.tokens, access_token: "bura_stale" };
  await Promise.all(
    Array.from({ length: 8 }, async () => {
      let tokens = stale;
      const authProvider = { ...provider, tokens: () => tokens, saveTokens: (saved) => void (held.tokens = tokens = saved) };
      const session = new Client({ name: "tstest", version: "1" });
      await session.connect(new StreamableHTTPClientTransport(serverUrl, { authProvider }));
      assert.equal((await session.callTool({ name: "contacts_list" })).structuredContent.data.length, 1);
      await session.close();
    }),
  );
  assert.notEqual(held.tokens.refresh_token, stale.refresh_token);
}

// A replayed code is refused, and takes the grant with it.
await assert.rejects(auth(provider, { serverUrl, authorizationCode }), invalidGrant);
await assert.rejects(client.callTool({ name: "contacts_list" }), invalidGrant);

await client.close();
console.log(made.structuredContent.data.id);
