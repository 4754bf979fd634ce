package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// New returns a credential of 130 random bits, such as bur_x4…. Only its [Hash]
// is ever stored.
func New(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()) }

// Hash returns the form in which a credential is stored and looked up. It need
// not be slow, since what [New] makes cannot be guessed.
func Hash(credential string) string {
	sum := sha256.Sum256([]byte(credential))
	return hex.EncodeToString(sum[:])
}
