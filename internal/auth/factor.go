package auth

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"

	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	factorPurpose = "second factor"
	// A code has six digits and lasts one step, as every authenticator app expects (RFC 6238).
	codeDigits, stepSeconds = 6, 30
	recoveryCodes           = 10
)

// A Factor is a person's second factor. The zero Factor is that of one who has none.
type Factor struct {
	// Confirmed means that signing in takes a code.
	Confirmed bool

	account, sealed string
	lastStep        int64
}

// Begun reports whether there is a secret, confirmed or not.
func (f Factor) Begun() bool { return f.sealed != "" }

// FindFactor returns a person's second factor.
func FindFactor(ctx context.Context, h db.Handle, account string) (Factor, error) {
	f := Factor{account: account}
	err := h.Global().Row(ctx, `SELECT secret, confirmed, last_step FROM second_factors WHERE account_id = ?`, account).Scan(&f.sealed, &f.Confirmed, &f.lastStep)
	if errors.Is(err, db.ErrNoRows) {
		err = nil
	}
	return f, err
}

// BeginFactor stores a new secret in place of any that is unconfirmed, and returns it
// with its otpauth:// URI. They are empty if the person has a confirmed one.
func (s *Service) BeginFactor(ctx context.Context, tx *db.Tx, account, label string) (key, uri string, err error) {
	made, err := totp.Generate(totp.GenerateOpts{Issuer: "Bureau", AccountName: label})
	if err != nil {
		return "", "", err
	}
	sealed, err := s.Key.Seal(factorPurpose, []byte(made.Secret()))
	if err != nil {
		return "", "", err
	}
	stored, err := tx.Global().Affect(ctx, `INSERT INTO second_factors (account_id, secret, confirmed, last_step) VALUES (?, ?, FALSE, 0)
		ON CONFLICT (account_id) DO UPDATE SET secret = excluded.secret WHERE NOT second_factors.confirmed`, account, base64.StdEncoding.EncodeToString(sealed))
	if stored == 0 {
		return "", "", err
	}
	return made.Secret(), made.URL(), nil
}

// A Code is one that was found right, and is yet to be used.
type Code struct {
	factor Factor
	// step is that of an app's code, and hash that of a recovery code.
	step int64
	hash string
}

// CheckCode returns the code that a person typed, or nil if it is wrong or used. An
// app's code is good for one step either side of now, for clocks that differ.
func (s *Service) CheckCode(ctx context.Context, h db.Handle, f Factor, typed string, now time.Time) (*Code, error) {
	if typed = plainCode(typed); len(typed) != codeDigits {
		code := &Code{factor: f, hash: secret.Hash(typed)}
		err := h.Global().Row(ctx, `SELECT 1 FROM recovery_codes WHERE account_id = ? AND code_hash = ?`, f.account, code.hash).Scan(new(int))
		if errors.Is(err, db.ErrNoRows) {
			return nil, nil
		}
		return code, err
	}
	key, err := base64.StdEncoding.DecodeString(f.sealed)
	if err == nil {
		key, err = s.Key.Open(factorPurpose, key)
	}
	if err != nil {
		return nil, err
	}
	current := now.Unix() / stepSeconds
	for step := max(current-1, f.lastStep+1); step <= current+1; step++ {
		if hotp.Validate(typed, uint64(step), string(key)) {
			return &Code{factor: f, step: step}, nil
		}
	}
	return nil, nil
}

// Use spends the code, which confirms its factor. It reports false if another
// request has spent it first.
func (c *Code) Use(ctx context.Context, tx *db.Tx) (bool, error) {
	if c.hash != "" {
		n, err := tx.Global().Affect(ctx, `DELETE FROM recovery_codes WHERE account_id = ? AND code_hash = ?`, c.factor.account, c.hash)
		return n > 0, err
	}
	n, err := tx.Global().Affect(ctx, `UPDATE second_factors SET confirmed = TRUE, last_step = ? WHERE account_id = ? AND secret = ? AND last_step < ?`,
		c.step, c.factor.account, c.factor.sealed, c.step)
	return n > 0, err
}

// plainCode drops the spaces, dashes and capitals that people type or paste.
func plainCode(typed string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, typed)
}

// NewRecoveryCodes replaces a person's recovery codes. Each has 80 random bits, so a
// fast hash keeps it safe.
func NewRecoveryCodes(ctx context.Context, tx *db.Tx, account string) ([]string, error) {
	if err := tx.Global().Exec(ctx, `DELETE FROM recovery_codes WHERE account_id = ?`, account); err != nil {
		return nil, err
	}
	codes := make([]string, recoveryCodes)
	for i := range codes {
		text := strings.ToLower(rand.Text())
		codes[i] = text[:4] + "-" + text[4:8] + "-" + text[8:12] + "-" + text[12:16]
		if err := tx.Global().Exec(ctx, `INSERT INTO recovery_codes (account_id, code_hash) VALUES (?, ?)`, account, secret.Hash(plainCode(codes[i]))); err != nil {
			return nil, err
		}
	}
	return codes, nil
}

// RecoveryCodesLeft counts those that a person has not used.
func RecoveryCodesLeft(ctx context.Context, h db.Handle, account string) (n int, err error) {
	err = h.Global().Row(ctx, `SELECT COUNT(*) FROM recovery_codes WHERE account_id = ?`, account).Scan(&n)
	return n, err
}

// RemoveFactor takes away a person's second factor, and reports whether they had one.
func RemoveFactor(ctx context.Context, tx *db.Tx, account string) (bool, error) {
	n, err := tx.Global().Affect(ctx, `DELETE FROM second_factors WHERE account_id = ?`, account)
	return n > 0, err
}
