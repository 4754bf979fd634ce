package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/bureauhq/bureau/fault"
)

// A cost is Argon2id's parameters. Each hash states its own, so that the
// current one can be raised.
type cost struct {
	memoryKiB, passes uint32
	lanes             uint8
}

// currentCost is the one that OWASP's password storage guide recommends.
var currentCost = cost{memoryKiB: 19 << 10, passes: 2, lanes: 1}

const (
	costForm            = "m=%d,t=%d,p=%d"
	saltBytes, keyBytes = 16, 32
	// hashWait is how long a password waits for its turn.
	hashWait = 10 * time.Second
)

// hashing is a semaphore that lets one hash be computed at a time. It bounds the
// memory and the processor time that a flood of sign-ins can take.
var hashing = make(chan struct{}, 1)

// HashPassword returns a password as it is stored, in the PHC string format.
func HashPassword(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltBytes)
	rand.Read(salt)
	return currentCost.hash(ctx, password, salt)
}

// PasswordMatches reports whether a password is the one that was hashed. An
// empty hash matches nothing, and takes as long to say so as any other.
func PasswordMatches(ctx context.Context, password, hash string) (bool, error) {
	c, salt := currentCost, make([]byte, saltBytes)
	if parts := strings.Split(hash, "$"); len(parts) == 6 {
		_, err := fmt.Sscanf(parts[3], costForm, &c.memoryKiB, &c.passes, &c.lanes)
		if err == nil {
			salt, err = base64.RawStdEncoding.DecodeString(parts[4])
		}
		if err != nil {
			return false, fmt.Errorf("read a password's hash: %w", err)
		}
	}
	again, err := c.hash(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(again), []byte(hash)) == 1, err
}

func (c cost) hash(ctx context.Context, password string, salt []byte) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-time.After(hashWait):
		return "", fault.RetryAfter(fault.RateLimited, hashWait, "Too many people are signing in at once.")
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they compose an accent.
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, c.passes, c.memoryKiB, c.lanes, keyBytes)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$"+costForm+"$%s$%s", argon2.Version, c.memoryKiB, c.passes, c.lanes, encode(salt), encode(key)), nil
}
