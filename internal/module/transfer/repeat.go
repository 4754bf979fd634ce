package transfer

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/bureauhq/bureau/internal/lib/ids"
)

// A firstRow is the first row that had an id or a natural key.
type firstRow struct {
	row, line int32
	// values is the hash of the row's other cells.
	values uint64
}

// note remembers the id and natural key of the file's nth row. It returns the
// hashes of those that no earlier row had, and whether one had either. If the two
// rows differ, the later is refused: it would overwrite the other without a word.
func (im *importer) note(d *draft, n int) (unseen []uint64, isRepeat bool) {
	for _, path := range append([]string{idField}, im.keys...) {
		text := im.identity(d, path)
		if text == "" || len(d.problems) > 0 {
			continue
		}
		hash := maphash.String(im.seed, path+":"+text)
		this := firstRow{row: int32(n), line: int32(d.row.Line), values: im.hashBeside(d, path)}
		first := cmp.Or(im.seen[hash], this)
		if first.row > this.row { // an attempt that was undone came further
			first = this
		}
		if im.seen[hash] = first; first.row == this.row {
			unseen = append(unseen, hash)
			continue
		}
		if isRepeat = true; first.values != this.values && d.origins[path] != nil {
			im.refuse(d, path, d.origins[path][0], fmt.Sprintf("is on line %d too, with other values beside it; merge the two rows", first.line))
		}
	}
	return unseen, isRepeat
}

// identity returns a draft's id or natural key as it would be stored, or "".
func (im *importer) identity(d *draft, path string) string {
	switch text := d.text(path); {
	case path == idField && !ids.Valid(text):
		return ""
	case path == externalID:
		return text
	case path == im.kind.Key && im.kind.Respell != nil:
		key, _ := im.kind.Respell(text) // one that has none is refused in its turn
		return key
	default:
		return strings.ToLower(text)
	}
}

// hashBeside hashes a row's mapped cells, but for those that hold only the path.
func (im *importer) hashBeside(d *draft, path string) (sum uint64) {
	for _, t := range im.targets {
		if t.path == path && len(d.origins[t.overflow]) == 0 {
			continue
		}
		for _, s := range t.sources {
			sum = maphash.Comparable(im.seed, struct {
				sum  uint64
				text string
			}{sum, d.row.Cells[s.at].Text})
		}
	}
	return sum
}
