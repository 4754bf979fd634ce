// Package chaos has only tests. They run real bureau processes, and take
// away what those stand on: the process itself, the database, the bucket and the
// disk. They need Linux.
//
// BUREAU_TEST_KILLS sets how many times a server is killed, and BUREAU_TEST_SEED
// varies what the clients do and when the kills come:
//
//	BUREAU_TEST_KILLS=100 go test ./internal/test/chaos -run Killed -v -timeout 30m
package chaos
