// Package contract holds the tests of what Bureau promises as a whole. It has no
// code of its own.
//
//   - Scenarios provoke every error code by a real cause, on every interface and
//     through every client.
//   - Walks try each operation of the catalogue, whenever it was added, against
//     the rules of access, replay and audit.
//   - Snapshots show any change to a public name in a diff. BUREAU_UPDATE=1
//     rewrites them.
//   - A stored data folder shows that what a release wrote can still be read.
package contract
