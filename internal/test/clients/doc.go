// Package clients runs one set of scenarios through the Go, TypeScript and Python clients,
// against a real server behind a proxy that loses answers and refuses calls.
package clients
