package archive

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // the format fixes it, and as an HMAC it is sound
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"
)

// A zip's entries are locked in one of two ways: with AES, as WinZip defined it, or with the
// weak cipher of PKZIP, which Bureau reads but does not write.
const (
	encryptedFlag, aesMethod, aesField = 1, 99, 0x9901
	// macSize is the length of what follows an entry that is locked with AES.
	macSize = 10
)

var errPassword = errors.New("zip: wrong password")

// An aesCipher is the cipher and the checksum of one entry. Its counter is little-endian, so it is not [cipher.NewCTR].
type aesCipher struct {
	block    cipher.Block
	mac      hash.Hash
	verifier []byte
	counter  uint64
	stream   []byte
}

func newAESCipher(password string, salt []byte) (*aesCipher, error) {
	size := 2 * len(salt)
	keys, err := pbkdf2.Key(sha1.New, password, salt, 1000, 2*size+2)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:size])
	return &aesCipher{block: block, mac: hmac.New(sha1.New, keys[size:2*size]), verifier: keys[2*size:]}, err
}

// XORKeyStream implements [cipher.Stream].
func (l *aesCipher) XORKeyStream(dst, src []byte) {
	for len(src) > 0 {
		if len(l.stream) == 0 {
			l.stream = make([]byte, 4096)
			for block := range slices.Chunk(l.stream, aes.BlockSize) {
				l.counter++
				binary.LittleEndian.PutUint64(block, l.counter)
				l.block.Encrypt(block, block)
			}
		}
		n := subtle.XORBytes(dst, src, l.stream)
		dst, src, l.stream = dst[n:], src[n:], l.stream[n:]
	}
}

// A zipCrypto is PKZIP's cipher, for reading.
type zipCrypto [3]uint32

func (k *zipCrypto) updateKeys(plain byte) {
	step := func(sum uint32, b byte) uint32 { return crc32.IEEETable[byte(sum)^b] ^ sum>>8 }
	k[0] = step(k[0], plain)
	k[1] = (k[1]+k[0]&0xff)*134775813 + 1
	k[2] = step(k[2], byte(k[1]>>24))
}

// XORKeyStream implements [cipher.Stream].
func (k *zipCrypto) XORKeyStream(dst, src []byte) {
	for i, b := range src {
		t := k[2] | 2
		dst[i] = b ^ byte(t*(t^1)>>8)
		k.updateKeys(dst[i])
	}
}

// copyEncrypted writes the content of a locked entry to w, and checks it.
func (a *archive) copyEncrypted(w io.Writer, header zip.FileHeader) (int64, error) {
	if a.in.Password == nil {
		return 0, errPassword
	}
	raw, err := a.rawEntry(header)
	if err != nil {
		return 0, err
	}
	unlock := a.decryptZipCrypto
	if header.Method == aesMethod {
		unlock = a.decryptAES
	}
	packed, verify, err := unlock(raw, &header)
	if err != nil {
		return 0, err
	}
	content := packed
	switch header.Method {
	case zip.Store:
	case zip.Deflate:
		content = flate.NewReader(packed)
	default:
		return 0, zip.ErrAlgorithm
	}
	sum := crc32.NewIEEE()
	n, err := io.Copy(io.MultiWriter(w, sum), content)
	if _, damaged := errors.AsType[flate.CorruptInputError](err); damaged || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && !verify(sum.Sum32()) {
		return n, errPassword // which the short check at the start lets through now and then
	}
	return n, err
}

// rawEntry returns the bytes of an entry as they are stored.
func (a *archive) rawEntry(header zip.FileHeader) (io.Reader, error) {
	if a.locked == nil {
		index, err := zip.NewReader(a.file, a.size)
		if index == nil {
			return nil, err
		}
		a.locked = map[string][]*zip.File{}
		for _, f := range index.File {
			a.locked[f.Name] = append(a.locked[f.Name], f)
		}
	}
	namesakes := a.locked[header.Name]
	if len(namesakes) == 0 {
		return nil, zip.ErrFormat
	}
	a.locked[header.Name] = namesakes[1:]
	return namesakes[0].OpenRaw()
}

func (a *archive) decryptZipCrypto(raw io.Reader, header *zip.FileHeader) (io.Reader, func(uint32) bool, error) {
	lock := &zipCrypto{0x12345678, 0x23456789, 0x34567890}
	for _, b := range []byte(a.in.Password.Text()) {
		lock.updateKeys(b)
	}
	packed, start := cipher.StreamReader{S: lock, R: raw}, make([]byte, 12)
	_, err := io.ReadFull(packed, start)
	if err == nil && start[11] != byte(header.CRC32>>24) && start[11] != byte(header.ModifiedTime>>8) { //nolint:staticcheck // the format checks this very field
		err = errPassword
	}
	return packed, func(sum uint32) bool { return sum == header.CRC32 }, err
}

// unlockAES also gives the header the method by which the entry was packed.
func (a *archive) decryptAES(raw io.Reader, header *zip.FileHeader) (io.Reader, func(uint32) bool, error) {
	_, field, _ := bytes.Cut(header.Extra, []byte{aesField & 0xff, aesField >> 8, 7, 0})
	if len(field) < 7 || field[4] < 1 || field[4] > 3 {
		return nil, nil, zip.ErrFormat
	}
	header.Method = binary.LittleEndian.Uint16(field[5:])
	start := make([]byte, 4+4*int(field[4])+2)
	if _, err := io.ReadFull(raw, start); err != nil {
		return nil, nil, err
	}
	lock, err := newAESCipher(a.in.Password.Text(), start[:len(start)-2])
	if err != nil || !bytes.Equal(lock.verifier, start[len(start)-2:]) {
		return nil, nil, cmp.Or(err, errPassword)
	}
	sealed := io.TeeReader(io.LimitReader(raw, int64(header.CompressedSize64)-int64(len(start))-macSize), lock.mac)
	return cipher.StreamReader{S: lock, R: sealed}, func(uint32) bool {
		_, err := io.Copy(io.Discard, sealed)
		mac, failure := io.ReadAll(raw)
		return err == nil && failure == nil && hmac.Equal(mac, lock.mac.Sum(nil)[:macSize])
	}, nil
}

// registerAES makes a writer deflate and lock, with AES-256, the entries that [markEncrypted] has marked.
func registerAES(w *zip.Writer, password string) {
	w.RegisterCompressor(aesMethod, func(out io.Writer) (io.WriteCloser, error) {
		return &encryptingWriter{out: out, password: password}, nil
	})
}

func markEncrypted(header *zip.FileHeader) {
	header.Method, header.Flags = aesMethod, header.Flags|encryptedFlag
	header.Extra = []byte{aesField & 0xff, aesField >> 8, 7, 0, 1, 0, 'A', 'E', 3, byte(zip.Deflate), 0}
}

// An encryptingWriter writes one entry. It begins at its first use, since it is made before the entry's header is written.
type encryptingWriter struct {
	out      io.Writer
	password string
	lock     *aesCipher
	packer   *flate.Writer
}

func (w *encryptingWriter) Write(content []byte) (_ int, err error) {
	if w.packer == nil {
		salt := make([]byte, 16)
		_, _ = rand.Read(salt) // it never fails
		if w.lock, err = newAESCipher(w.password, salt); err != nil {
			return 0, err
		} else if _, err := w.out.Write(append(salt, w.lock.verifier...)); err != nil {
			return 0, err
		}
		w.packer, _ = flate.NewWriter(cipher.StreamWriter{S: w.lock, W: io.MultiWriter(w.out, w.lock.mac)}, flate.DefaultCompression) // only a bad level fails
	}
	return w.packer.Write(content)
}

func (w *encryptingWriter) Close() error {
	if _, err := w.Write(nil); err != nil {
		return err
	} else if err := w.packer.Close(); err != nil {
		return err
	}
	_, err := w.out.Write(w.lock.mac.Sum(nil)[:macSize])
	return err
}
