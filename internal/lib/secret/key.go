// Package secret makes credentials, and holds the instance key, which seals
// what must be stored but not read and signs what must not be forged.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// minKeyLength refuses a key that was typed rather than generated.
const minKeyLength = 32

// A Key is the instance key. Each use names its purpose, and what was made for
// one purpose is worthless for another. It is safe for concurrent use.
type Key struct {
	// Vet, if not nil, is shown the key's fingerprint before the key is first
	// used, and may refuse it.
	Vet func(fingerprint string) error

	path   string
	vetted atomic.Bool

	mu   sync.Mutex
	text string
}

// NewKey returns the key given as text or, if that is empty, the one in the
// file at path. The file is not read, or made, until the key is first used.
func NewKey(text, path string) *Key { return &Key{text: text, path: path} }

// Text returns the key in the form that [NewKey] takes.
func (k *Key) Text() (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.text == "" {
		text, err := readOrMake(k.path, rand.Text()+rand.Text())
		if err != nil {
			return "", fmt.Errorf("instance key: %w", err)
		}
		k.text = text
	}
	if len(k.text) < minKeyLength {
		return "", fmt.Errorf("the instance key must have at least %d characters", minKeyLength)
	}
	return k.text, nil
}

// Adopt makes text the key, unless one was given or is in the file already.
func (k *Key) Adopt(text string) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.text == "" {
		k.text, err = readOrMake(k.path, text)
	}
	return err
}

// readOrMake links a finished file into place, so that processes which start
// together agree on one key, and a crash leaves no half of one.
func readOrMake(path, fresh string) (string, error) {
	stored, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(stored)), err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, fresh)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return "", err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	stored, err = os.ReadFile(path)
	return strings.TrimSpace(string(stored)), err
}

// Sign returns the HMAC-SHA256 of data.
func (k *Key) Sign(purpose string, data []byte) ([]byte, error) {
	key, err := k.derive("sign " + purpose)
	return mac(key, data), err
}

// Seal encrypts and authenticates plain with AES-256-GCM.
func (k *Key) Seal(purpose string, plain []byte) ([]byte, error) {
	aead, err := k.cipher(purpose)
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain, nil), nil
}

// Open is the inverse of [Key.Seal].
func (k *Key) Open(purpose string, sealed []byte) ([]byte, error) {
	aead, err := k.cipher(purpose)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: sealed with another instance key: %w", purpose, err)
	}
	return plain, nil
}

func (k *Key) cipher(purpose string) (cipher.AEAD, error) {
	key, err := k.derive("seal " + purpose)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Fingerprint returns a text that tells keys apart and gives none away.
func (k *Key) Fingerprint() (string, error) {
	text, err := k.Text()
	return hex.EncodeToString(mac([]byte(text), []byte("fingerprint"))), err
}

func (k *Key) derive(purpose string) ([]byte, error) {
	if k.Vet != nil && !k.vetted.Load() {
		fingerprint, err := k.Fingerprint()
		if err == nil {
			err = k.Vet(fingerprint)
		}
		if err != nil {
			return nil, err
		}
		k.vetted.Store(true)
	}
	text, err := k.Text()
	return mac([]byte(text), []byte(purpose)), err
}

func mac(key, data []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(data)
	return h.Sum(nil)
}
