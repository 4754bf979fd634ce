package tabular

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

// Workbooks are read here, not by excelize, whose streaming reader hides each
// cell's type and whose memory a crafted file can exhaust.
const (
	// maxDirectoryBytes bounds the zip's list of parts, which is held in memory.
	maxDirectoryBytes = 2 << 20
	// maxIndexBytes bounds each part that lists sheets or styles.
	maxIndexBytes = 32 << 20
	// No real sheet of any size packs tighter than maxPackingRatio.
	maxPackingRatio = 200
	maxSheets       = 1000
)

type workbook struct {
	ctx    context.Context
	parts  map[string]*zip.File
	sheets []sheet
	// styles holds the number format of each cell style.
	styles  []numberFormat
	strings sharedStrings
	is1904  bool
	// stored holds the rows of all sheets, in the formats that have them in one stream.
	stored spool
}

type sheet struct {
	name   string
	hidden bool
	// rows returns the sheet's source, which tells merged of any cells merged
	// across rows.
	rows func(merged func(area string)) source
}

func (t *Table) openWorkbook(file *io.SectionReader) error {
	directory := &boundedReaderAt{file, maxDirectoryBytes}
	archive, err := zip.NewReader(directory, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return explainWorkbook(err)
	}
	directory.left = 1 << 62
	w := &workbook{ctx: t.ctx, parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	t.closers = append(t.closers, w)
	load := w.load
	if t.Format = XLSX; w.parts["meta-inf/manifest.xml"] != nil && w.parts[mainPart] == nil {
		t.Format, load = ODS, w.loadODS
	}
	if err := load(); err != nil {
		return err
	}
	return t.readSheet(w)
}

func (w *workbook) Close() error {
	return errors.Join(w.strings.text.Close(), w.strings.ends.Close(), w.stored.Close())
}

// readSheet makes one of a workbook's sheets the table's source.
func (t *Table) readSheet(w *workbook) error {
	for _, s := range w.sheets {
		t.Sheets = append(t.Sheets, s.name)
	}
	chosen, err := t.chooseSheet(w)
	if err != nil {
		return err
	}
	warned := false
	t.Sheet, t.source = chosen.name, chosen.rows(func(area string) {
		if !warned {
			t.warn("The cells %s are merged. Only the first of merged cells holds their value.", Excerpt(area))
		}
		warned = true
	})
	return nil
}

// chooseSheet returns the sheet asked for, or else the first visible one that
// holds more than a column of notes.
func (t *Table) chooseSheet(w *workbook) (sheet, error) {
	if name := t.options.Sheet; name != "" {
		if i := slices.IndexFunc(w.sheets, func(s sheet) bool { return strings.EqualFold(Trim(s.name), Trim(name)) }); i >= 0 {
			return w.sheets[i], nil
		}
		return sheet{}, fault.InvalidParam("sheet", "must be one of the sheets of '%s': %s", t.name, strings.Join(t.Sheets, ", "))
	}
	var (
		chosen   sheet
		bestRank int
		filled   []string
	)
	for _, s := range w.sheets {
		shapes, err := shapesOf(s.rows(func(string) {}), maxPreamble)
		if err != nil {
			return sheet{}, err
		} else if len(shapes) == 0 {
			continue
		}
		rank := 1
		if !s.hidden {
			rank = 2 + min(2, len(slices.DeleteFunc(shapes, func(row shape) bool { return row.filled < 2 })))
		}
		if filled = append(filled, s.name); rank > bestRank {
			chosen, bestRank = s, rank
		}
	}
	if len(filled) == 0 {
		return sheet{}, unreadable("has only empty sheets")
	} else if len(filled) > 1 {
		others := slices.DeleteFunc(filled, func(name string) bool { return name == chosen.name })
		t.warn("Only the sheet '%s' was read. Give 'sheet' to read another: %s.", chosen.name, strings.Join(others, ", "))
	}
	return chosen, nil
}

func locked() error { return unreadable("is locked with a password; save it with none") }

func tooManySheets() error { return overLimit("has more than %d sheets", maxSheets) }

const mainPart = "xl/workbook.xml"

func notWorkbook() error {
	return unreadable("is not an XLSX, XLS or ODS workbook; save it as .xlsx or .csv")
}

// load reads all of an XLSX file but the sheets' cells.
func (w *workbook) load() error {
	if w.parts[mainPart] == nil {
		return notWorkbook()
	}
	var seen []string
	targets, byType := map[string]string{}, map[string]string{}
	err := w.scan("xl/_rels/workbook.xml.rels", maxDirectoryBytes, func(token xml.Token) error {
		if e, ok := token.(xml.StartElement); ok && e.Name.Local == "Relationship" {
			target := strings.ToLower(attribute(e, "Target"))
			if !path.IsAbs(target) {
				target = path.Join("/xl", target)
			}
			targets[attribute(e, "Id")], byType[path.Base(attribute(e, "Type"))] = target[1:], target[1:]
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = w.scan(mainPart, maxIndexBytes, func(token xml.Token) error {
		switch e, _ := token.(xml.StartElement); e.Name.Local {
		case "workbookPr":
			is1904, _ := strconv.ParseBool(attribute(e, "date1904"))
			w.is1904 = w.is1904 || is1904
		case "sheet":
			part := targets[attribute(e, "id")]
			if len(w.sheets) == maxSheets {
				return tooManySheets()
			}
			if strings.Contains(part, "chartsheets/") || slices.Contains(seen, part) {
				return nil
			}
			seen = append(seen, part)
			w.sheets = append(w.sheets, sheet{Excerpt(attribute(e, "name")), strings.HasSuffix(attribute(e, "state"), "idden"),
				func(merged func(string)) source { return w.rows(part, merged) }})
		}
		return nil
	})
	if part := byType["styles"]; err == nil && w.parts[part] != nil {
		err = w.loadStyles(part)
	}
	if part := byType["sharedStrings"]; err == nil && w.parts[part] != nil {
		err = w.loadStrings(part)
	}
	return err
}

// errStop ends a scan early, and is not passed on.
var errStop = errors.New("table: stop scanning")

// scan passes each token of a part to visit. The zip reader holds a part to the
// size that it declares, so that size can be trusted.
func (w *workbook) scan(name string, limit uint64, visit func(xml.Token) error) error {
	part := w.parts[name]
	switch {
	case part == nil:
		return explainWorkbook(zip.ErrFormat)
	case part.UncompressedSize64 > limit:
		return overLimit("has a part that unpacks to more than %d bytes", limit)
	case part.UncompressedSize64 > maxIndexBytes && part.UncompressedSize64/maxPackingRatio > part.CompressedSize64:
		return overLimit("has a part that unpacks to more than %d times its size", maxPackingRatio)
	}
	content, err := part.Open()
	if err != nil {
		return explainWorkbook(err)
	}
	defer content.Close()
	in := &budget{r: content}
	decoder := xml.NewDecoder(in)
	for depth := 0; ; {
		in.left = 2 * MaxCellBytes
		token, err := decoder.RawToken() // unlike Token, it keeps no stack
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		if errors.Is(err, io.EOF) && depth == 0 {
			return nil
		} else if err != nil {
			return explainWorkbook(err)
		}
		if err := visit(token); errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// explainWorkbook blames the file for whatever is not the machine's doing.
func explainWorkbook(err error) error {
	switch _, isDisk := errors.AsType[*fs.PathError](err); {
	case isDisk || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, errOverBudget):
		return overLimit("has a cell of more than %d bytes, or more parts than a workbook has", MaxCellBytes)
	default:
		return unreadable("is damaged or cut short, and cannot be read as a workbook").WithCause(err)
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// A boundedReaderAt fails once it has read so many bytes.
type boundedReaderAt struct {
	r    io.ReaderAt
	left int64
}

func (b *boundedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if b.left -= int64(len(p)); b.left < 0 {
		return 0, errOverBudget
	}
	return b.r.ReadAt(p, offset)
}
