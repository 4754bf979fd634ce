// Package typescript holds tests that drive Bureau with clients written by others,
// in TypeScript: the official MCP client, and one generated from the OpenAPI
// document. They need Node 20, and 'npm ci' to have been run in this folder.
package typescript
