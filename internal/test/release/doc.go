// Package release tests that every release still holds: its data opens whole, and
// all that a program could use of it is still there. It has no code of its own.
// The first release's store is also made large, and upgraded by a server that is killed.
//
// Each folder in testdata was written once, by TestPin from that release's own
// binary and source, and is never written again:
//
//	surface.json.gz  what the release said of itself: OpenAPI, MCP tools, help,
//	                 error codes and the Go API
//	migrations.json  the SHA-256 of each migration
//	sqlite.zip       a data folder, a backup of it, and a transcript of calls
//	postgresql.zip   the same, with a SQL dump in place of the database file
package release
