// Package scale has only benchmarks. They call a whole server within the process, on stores
// of the sizes that docs/performance.md names.
package scale
