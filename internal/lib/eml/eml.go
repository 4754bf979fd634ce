// Package eml reads mail as it is saved or received: an .eml file, in the form of
// RFC 5322 and MIME. It takes what real senders write, and says what it had to leave.
package eml

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	netmail "net/mail"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
)

// The limits on a mail. One that passes any gives [ErrTooLarge].
const (
	MaxBytes = 200 << 20
	MaxParts = 1000
	maxDepth = 30
)

// The errors of [Read], besides those of its reader. Each reads on from the file's name.
var (
	ErrNotMail  = errors.New("is not a mail in the .eml format")
	ErrTooLarge = errors.New("is over the limits on a mail: 200 MiB, in 1,000 parts that nest 30 deep")
)

// An Address is a mailbox. Email is empty if the header held none that could be read.
type Address struct {
	Name  string `json:"name,omitempty"`
	Email string `json:"email"`
}

func (a Address) String() string {
	if a.Name == "" || a.Email == "" {
		return a.Name + a.Email
	}
	if strings.ContainsAny(a.Name, ",;") { // which would read as two addresses in a list
		return `"` + a.Name + `" <` + a.Email + ">"
	}
	return a.Name + " <" + a.Email + ">"
}

// A Field is one line of a header, decoded.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// An Attachment is a part that is not the text. Its name and type are the sender's claims.
type Attachment struct {
	// Name is never empty, and has no folder.
	Name, MIME string
	// Inline is set for a part that the text shows, such as a logo.
	Inline  bool
	Content []byte
}

// A Message is one mail. All its text is valid UTF-8 without NUL, with line feeds.
type Message struct {
	From, To, Cc, Bcc, ReplyTo []Address
	Subject                    string
	// Date is zero if the mail has none that can be read.
	Date time.Time
	// The ids are without their angle brackets.
	MessageID             string
	InReplyTo, References []string
	Header                []Field

	// Text is the plain text, or else that of HTML. HTML is as sent, and so not safe to show.
	Text, HTML  string
	Attachments []Attachment
	// Warnings are sentences on what was damaged or could not be read.
	Warnings []string

	parts int
}

// Get returns the first header with a name, in any letter case, or "".
func (m *Message) Get(name string) string {
	for _, f := range m.Header {
		if strings.EqualFold(f.Name, name) {
			return f.Value
		}
	}
	return ""
}

// Read reads one mail into memory.
func Read(r io.Reader) (*Message, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	m := new(Message)
	if data = bytes.TrimLeft(data, "\ufeff\r\n"); bytes.HasPrefix(data, []byte("From ")) {
		if second := regexp.MustCompile(`\n\r?\nFrom \S+ +\w{3} \w{3} `).FindIndex(data); second != nil {
			m.warnf("The file is a mailbox with several mails, and only the first was read.")
			data = data[:second[0]+1]
		}
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	if !Sniff(data) {
		return nil, ErrNotMail
	}
	entity, err := message.Read(bufio.NewReader(bytes.NewReader(data)))
	if entity == nil {
		return nil, ErrNotMail
	}
	m.readHeader(mail.Header{Header: entity.Header})
	found, err := m.walk(entity, err, 0)
	m.Text, m.HTML = strings.TrimSpace(found.text), found.html
	return m, err
}

// Sniff reports whether a file's first bytes are the header of a mail.
func Sniff(start []byte) bool {
	known := map[string]bool{}
	for i, line := range bytes.SplitN(bytes.TrimLeft(start, "\ufeff\r\n"), []byte("\n"), 2000) {
		name, _, isField := bytes.Cut(line, []byte(":"))
		switch {
		case len(bytes.TrimRight(line, "\r")) == 0:
			return len(known) >= 2
		case i == 0 && bytes.HasPrefix(line, []byte("From ")), i > 0 && (line[0] == ' ' || line[0] == '\t'):
		case !isField || bytes.ContainsAny(name, " \x00"):
			return len(known) >= 2
		case slices.Contains(usualFields, strings.ToLower(string(name))):
			known[strings.ToLower(string(name))] = true
		}
	}
	return len(known) >= 2
}

var usualFields = []string{"from", "to", "subject", "date", "message-id", "mime-version", "received", "return-path", "delivered-to", "content-type"}

func (m *Message) readHeader(h mail.Header) {
	for fields := h.Fields(); fields.Next(); {
		m.Header = append(m.Header, Field{clean(fields.Key()), decodeWords(fields.Value())})
	}
	m.From, m.To, m.Cc, m.Bcc, m.ReplyTo = addresses(h, "From"), addresses(h, "To"), addresses(h, "Cc"), addresses(h, "Bcc"), addresses(h, "Reply-To")
	m.Subject, m.InReplyTo, m.References = m.Get("Subject"), messageIDs(m.Get("In-Reply-To")), messageIDs(m.Get("References"))
	if ids := messageIDs(m.Get("Message-Id")); ids != nil {
		m.MessageID = ids[0]
	}
	if date, err := h.Date(); err != nil || date.UTC().Year() > 9999 {
		m.warnf("The date '%.60s' cannot be read.", m.Get("Date"))
	} else {
		m.Date = date
	}
}

// addresses reads a list of mailboxes, and makes what it can of one that breaks the rules.
func addresses(h mail.Header, key string) (list []Address) {
	raw := clean(h.Get(key))
	parsed, err := (&netmail.AddressParser{WordDecoder: words}).ParseList(raw)
	for _, a := range parsed {
		list = append(list, Address{clean(a.Name), a.Address})
	}
	if err == nil || raw == "" {
		return list
	}
	decoded := decodeWords(raw)
	for _, match := range regexp.MustCompile(`([^<>]*?)(?:<([^\s<>]+@[^\s<>]+)>|([^\s<>,;"]+@[^\s<>,;"]+))`).FindAllStringSubmatch(decoded, -1) {
		list = append(list, Address{strings.Trim(match[1], ` ,;"`), match[2] + match[3]})
	}
	if list == nil {
		return []Address{{Name: decoded}}
	}
	return list
}

func messageIDs(header string) (ids []string) {
	for id := range strings.FieldsFuncSeq(header, func(r rune) bool { return strings.ContainsRune("<>, \t", r) }) {
		if strings.Contains(id, "@") || strings.Contains(header, "<"+id+">") {
			ids = append(ids, id)
		}
	}
	return ids
}

// words decodes the encoded words of headers. The library's own decoding of character
// sets is left off, since it would also change the bytes of attached text files.
var words = &mime.WordDecoder{CharsetReader: charset.NewReaderLabel}

func decodeWords(header string) string {
	if decoded, err := words.DecodeHeader(clean(header)); err == nil {
		header = decoded
	}
	return clean(header)
}

// clean makes text of bytes that should have been UTF-8. Senders who name no encoding,
// or the wrong one, nearly always mean that of Windows.
func clean(text string) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // it has a character for each byte
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\x00", "")
}

func (m *Message) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(m.Warnings, warning) {
		m.Warnings = append(m.Warnings, warning)
	}
}

// IsAutomatic reports whether a program sent the mail in answer to another: an
// out-of-office note, a bounce, or anything else whose header says so (RFC 3834).
func (m *Message) IsAutomatic() bool {
	lower := func(name string) string { return strings.ToLower(strings.TrimSpace(m.Get(name))) }
	submitted := lower("Auto-Submitted")
	return submitted != "" && !strings.HasPrefix(submitted, "no") ||
		lower("X-Autoreply") != "" || lower("X-Autorespond") != "" || lower("Return-Path") == "<>" ||
		slices.Contains([]string{"auto_reply", "bulk", "junk"}, lower("Precedence")) ||
		strings.HasPrefix(lower("Content-Type"), "multipart/report") ||
		len(m.From) > 0 && strings.HasPrefix(strings.ToLower(m.From[0].Email), "mailer-daemon@")
}
