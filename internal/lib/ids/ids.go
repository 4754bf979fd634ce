// Package ids makes Bureau's identifiers: a prefix that says what the thing
// is, and a ULID, as in con_01jf3m…. Identifiers sort by the time they were
// made, and strictly so within one process.
package ids

import (
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
)

// New returns a fresh identifier with the given prefix. It is unique but
// guessable, so it must never serve as a secret.
func New(prefix string) string {
	return prefix + "_" + strings.ToLower(ulid.Make().String())
}

// Floor returns a text that sorts after the identifiers made before t, and
// before all later ones.
func Floor(prefix string, t time.Time) string {
	var first ulid.ULID
	_ = first.SetTime(uint64(max(0, t.UnixMilli()))) // it fails only after the year 10889
	return prefix + "_" + strings.ToLower(first.String())
}

// Valid reports whether a text has the form of an identifier, of any prefix.
func Valid(text string) bool {
	prefix, rest, _ := strings.Cut(text, "_")
	return prefix != "" && len(rest) == ulid.EncodedSize && strings.Trim(prefix+rest, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// Prefix returns the part of id that says what it names.
func Prefix(id string) string {
	prefix, _, _ := strings.Cut(id, "_")
	return prefix
}
