package tabular

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bureauhq/bureau/fault"
)

// headBytes is how much of a text shows its format and delimiter.
const headBytes = 64 << 10

// A text returns a file as UTF-8, from its start.
type text func() io.Reader

// detect finds the file's format and sets the table's source.
func (t *Table) detect(file *io.SectionReader) error {
	magic := make([]byte, 4)
	if _, err := file.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch {
	case file.Size() == 0:
		return unreadable("is empty")
	case string(magic) == "\xd0\xcf\x11\xe0":
		return t.openXLS(file)
	case string(magic) == "PK\x03\x04" || t.options.InputFormat.isWorkbook():
		return t.openWorkbook(file)
	}
	content, err := t.decode(file)
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(content(), headBytes))
	if err != nil {
		return err
	}
	if !isText(head) {
		return unreadable("is not a CSV, XLSX, XLS, ODS, JSON, JSON Lines, Markdown or vCard file; if it is text, give its 'encoding'")
	}
	head = bytes.TrimSpace(head)
	switch t.Format = cmp.Or(t.options.InputFormat, formatOf(t.name, head)); t.Format {
	case JSON, JSONLines:
		return t.openJSON(content, head)
	case Markdown:
		t.openMarkdown(content)
	case VCard:
		t.openCards(content)
	default:
		t.openDelimited(content, head)
	}
	return nil
}

// decode settles the file's encoding.
func (t *Table) decode(file *io.SectionReader) (text, error) {
	raw := func() io.Reader { return bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), 64<<10) }
	name := t.options.Encoding
	if name == "" {
		valid, err := io.Copy(io.Discard, transform.NewReader(raw(), encoding.UTF8Validator))
		if name = "utf-8"; errors.Is(err, encoding.ErrInvalidUTF8) {
			name, err = detectEncoding(io.NewSectionReader(file, max(0, valid-1024), 8192))
		}
		if err != nil {
			return nil, err
		}
	}
	charset, err := htmlindex.Get(name)
	if err != nil && t.options.Encoding != "" {
		return nil, fault.InvalidParam("encoding", "must name an encoding, such as utf-8, utf-16le, windows-1252 or shift_jis")
	} else if err != nil {
		return nil, unreadable("is not text in a known encoding; if it is a table, give its 'encoding'")
	}
	if t.Encoding, _ = htmlindex.Name(charset); t.options.Encoding == "" && !strings.HasPrefix(t.Encoding, "utf-") {
		t.warn("The file is not UTF-8 and was read as %s. If letters look wrong, give its 'encoding'.", t.Encoding)
	}
	return func() io.Reader { return transform.NewReader(raw(), unicode.BOMOverride(charset.NewDecoder())) }, nil
}

func detectEncoding(r io.Reader) (string, error) {
	sample, err := io.ReadAll(r)
	if err != nil {
		return "", err
	}
	results, _ := chardet.NewTextDetector().DetectAll(sample) // its one error is to have no results
	if len(results) == 0 {
		return "", nil
	}
	// The library orders ties by chance, and a resumed import must read alike.
	best := slices.MinFunc(results, func(a, b chardet.Result) int {
		return cmp.Or(b.Confidence-a.Confidence, cmp.Compare(a.Charset, b.Charset))
	})
	return strings.Replace(best.Charset, "GB-", "GB", 1), nil
}

// isText tells a table from a picture, a PDF or a web page.
func isText(head []byte) bool {
	start := strings.ToLower(string(bytes.TrimSpace(head[:min(len(head), 100)])))
	for _, prefix := range []string{"%pdf-", "<?xml", "<!doctype", "<html", "<table", `{\rtf`} {
		if strings.HasPrefix(start, prefix) {
			return false
		}
	}
	controls := 0
	for _, b := range head {
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' && b != '\x1b' {
			controls++
		}
	}
	return controls <= max(16, len(head)/20) && bytes.Count(head, []byte{0}) <= len(head)/20
}

var jsonStart = regexp.MustCompile("^(```\\w*\\s+)?(\\{\\s*[\"}]|\\[\\s*[\\[{\\]])")

func formatOf(name string, head []byte) Format {
	switch extension := strings.ToLower(path.Ext(name)); {
	case extension == ".jsonl" || extension == ".ndjson":
		return JSONLines
	case extension == ".json" || jsonStart.Match(head):
		return JSON
	case extension == ".vcf" || bytes.EqualFold(head[:min(len(head), 11)], []byte("BEGIN:VCARD")):
		return VCard
	case extension == ".md" || extension == ".markdown" || startsMarkdownTable(head):
		return Markdown
	case extension == ".tsv":
		return TSV
	default:
		return CSV
	}
}

// eachLine goes through a text's lines, whichever way they end.
func eachLine(r io.Reader, yield func(number int, line string) bool) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxRowBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		switch i := bytes.IndexAny(data, "\r\n"); {
		case i < 0 && atEOF && len(data) > 0:
			return len(data), data, nil
		case i < 0 || i == len(data)-1 && data[i] == '\r' && !atEOF:
			return 0, nil, nil
		case bytes.HasPrefix(data[i:], []byte("\r\n")):
			return i + 2, data[:i], nil
		default:
			return i + 1, data[:i], nil
		}
	})
	number := 1
	for ; scanner.Scan(); number++ {
		if !yield(number, scanner.Text()) {
			return nil
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return rowTooLong(number)
	}
	return scanner.Err()
}

// isFence reports whether a line is a code fence, as comes with text copied
// from a chat.
func isFence(line string) bool {
	language, ok := strings.CutPrefix(line, "```")
	return ok && strings.Trim(language, "abcdefghijklmnopqrstuvwxyz \r") == ""
}

var errOverBudget = errors.New("table: read budget spent")

// A budget bounds what a decoder may buffer. Its owner tops it up after each
// value, so that only a single huge value spends it.
type budget struct {
	r    io.Reader
	left int
	// lines counts the line ends read so far.
	lines int
}

func (b *budget) Read(p []byte) (int, error) {
	if b.left <= 0 {
		return 0, errOverBudget
	}
	n, err := b.r.Read(p[:min(len(p), 4096)])
	b.left -= n
	b.lines += bytes.Count(p[:n], []byte{'\n'})
	return n, err
}
