package tabular

import (
	"encoding/binary"
	"encoding/xml"
	"errors"
	"os"
)

// maxSharedStrings is a million rows of fifty different texts.
const maxSharedStrings = 50 << 20

// sharedStrings holds a workbook's texts, which its cells refer to by number.
type sharedStrings struct {
	// ends has four bytes for each text: where in text it ends.
	text, ends spool
	count      int
}

func (w *workbook) loadStrings(part string) error {
	var item richText
	s := &w.strings
	return w.scan(part, MaxUnpackedBytes, func(token xml.Token) error {
		if e, ok := token.(xml.EndElement); !ok || e.Name.Local != "si" {
			return item.take(token, "t", "t")
		}
		defer item.reset()
		return s.add(item.String())
	})
}

func (s *sharedStrings) add(text string) error {
	if s.count++; s.count > maxSharedStrings || s.text.size() > MaxUnpackedBytes {
		return overLimit("has more than %d different texts, or %d bytes of them", maxSharedStrings, MaxUnpackedBytes)
	} else if s.count == 1 {
		s.ends.tail = make([]byte, 4)
	}
	err := s.text.append([]byte(text))
	return errors.Join(err, s.ends.append(binary.LittleEndian.AppendUint32(nil, uint32(s.text.size()))))
}

func (s *sharedStrings) at(index int) (string, error) {
	var bounds [8]byte
	if err := s.ends.read(bounds[:], int64(index)*4); err != nil {
		return "", err
	}
	start, end := binary.LittleEndian.Uint32(bounds[:]), binary.LittleEndian.Uint32(bounds[4:])
	text := make([]byte, end-start)
	err := s.text.read(text, int64(start))
	return string(text), err
}

// spoolMemory is how much a spool holds before it takes to a scratch file.
const spoolMemory = 4 << 20

// A spool is a sequence of bytes whose tail is in memory, and the rest on disk.
type spool struct {
	file    *os.File
	written int64
	tail    []byte
}

func (s *spool) size() int64 { return s.written + int64(len(s.tail)) }

func (s *spool) append(p []byte) (err error) {
	if s.tail = append(s.tail, p...); len(s.tail) < spoolMemory {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "bureau-table-"); err != nil {
			return err
		}
		// Where an open file can be removed, not even a crash leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.Write(s.tail)
	s.written, s.tail = s.size(), s.tail[:0]
	return err
}

func (s *spool) read(p []byte, offset int64) error {
	onDisk := min(int64(len(p)), max(0, s.written-offset))
	if onDisk > 0 {
		if _, err := s.file.ReadAt(p[:onDisk], offset); err != nil {
			return err
		}
	}
	copy(p[onDisk:], s.tail[max(0, offset-s.written):])
	return nil
}

func (s *spool) Close() error {
	if s.file == nil {
		return nil
	}
	defer os.Remove(s.file.Name())
	return s.file.Close()
}
