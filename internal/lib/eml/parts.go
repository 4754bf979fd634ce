package eml

import (
	"cmp"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/encoding/htmlindex"
)

// A body is the text of a part and of those within it.
type body struct {
	text, html string
	// derived means that text was made from html.
	derived bool
}

// walk reads a part, which came with the given complaint about its encoding.
func (m *Message) walk(part *message.Entity, readErr error, depth int) (body, error) {
	if m.parts++; m.parts > MaxParts || depth > maxDepth {
		return body{}, ErrTooLarge
	}
	kind, params, _ := part.Header.ContentType()
	kind, _, _ = strings.Cut(strings.ToLower(cmp.Or(kind, "text/plain")), ";")
	if kind == "multipart/encrypted" || strings.HasSuffix(kind, "pkcs7-mime") {
		m.warnf("The mail is encrypted or wrapped in a signature, so its content is only there as an attachment.")
	}
	if parts := part.MultipartReader(); parts != nil && params["boundary"] != "" {
		return m.walkParts(parts, kind == "multipart/alternative", depth)
	}
	content, err := io.ReadAll(part.Body)
	disposition, _, _ := part.Header.ContentDisposition()
	name := fileName(part.Header)
	isText := kind == "text/plain" || kind == "text/html" || strings.HasPrefix(kind, "multipart/")
	if !isText || name != "" || disposition == "attachment" {
		a := Attachment{
			Name: cmp.Or(name, "attachment-"+strconv.Itoa(len(m.Attachments)+1)+extension(kind, content)), MIME: clean(kind), Content: content,
			Inline: disposition != "attachment" && part.Header.Has("Content-Id"),
		}
		if err != nil || message.IsUnknownEncoding(readErr) {
			m.warnf("The attachment '%s' is damaged or cut short, and was left out.", a.Name)
		} else {
			m.Attachments = append(m.Attachments, a)
		}
		return body{}, nil
	}
	if err != nil {
		m.warnf("The text is damaged or cut short.")
	}
	text, known := decode(string(content), params["charset"])
	if !known || message.IsUnknownEncoding(readErr) {
		m.warnf("The text is in an unknown encoding, so some letters may be wrong.")
	}
	if kind == "text/html" {
		return body{PlainText(text), text, true}, nil
	}
	if strings.EqualFold(params["format"], "flowed") {
		text = unflow(text, strings.EqualFold(params["delsp"], "yes"))
	}
	return body{text: text}, nil
}

// walkParts joins the texts of parts, or takes the best of alternatives.
func (m *Message) walkParts(parts message.MultipartReader, alternatives bool, depth int) (whole body, _ error) {
	for {
		part, readErr := parts.NextPart()
		if part == nil {
			if readErr != io.EOF { //nolint:errorlint // an EOF that is wrapped came too soon
				m.warnf("The mail is damaged or cut short, so its last parts may be missing.")
			}
			return whole, nil
		}
		next, err := m.walk(part, readErr, depth+1)
		switch {
		case err != nil:
			return whole, err
		case !alternatives:
			whole = body{strings.TrimSpace(whole.text + "\n\n" + next.text), whole.html + next.html, whole.derived || next.derived}
		case strings.TrimSpace(next.text) != "" && (strings.TrimSpace(whole.text) == "" || whole.derived && !next.derived):
			whole = body{next.text, cmp.Or(next.html, whole.html), next.derived}
		default:
			whole.html = cmp.Or(next.html, whole.html)
		}
	}
}

// fileName returns a part's name without its folders, or "".
func fileName(h message.Header) string {
	name, _ := (&mail.AttachmentHeader{Header: h}).Filename()
	if raw := h.Get("Content-Disposition") + ";" + h.Get("Content-Type"); name == "" {
		// Package mime refuses a name with spaces and no quotes, and drops one in an encoding besides UTF-8.
		if match := regexp.MustCompile(`(?i)name\*=([\w-]+)'[^']*'([^;]+)`).FindStringSubmatch(raw); match != nil {
			name, _ = url.PathUnescape(match[2])
			name, _ = decode(name, match[1])
		} else if match := regexp.MustCompile(`(?i)name="?([^";]+)`).FindStringSubmatch(raw); match != nil {
			name = match[1]
		}
	}
	name = strings.Join(strings.Fields(decodeWords(name)), " ")
	return strings.Trim(name[strings.LastIndexAny(name, `/\`)+1:], ". ")
}

// decode returns text that is in a named character set, and whether that is known.
func decode(text, label string) (string, bool) {
	if label = strings.ToLower(label); label == "" || label == "utf-8" || label == "us-ascii" {
		return clean(text), true
	}
	encoding, err := htmlindex.Get(label)
	if err == nil {
		text, err = encoding.NewDecoder().String(text)
	}
	return clean(text), err == nil
}

func extension(kind string, content []byte) string {
	if kind == "message/rfc822" {
		return ".eml"
	}
	return cmp.Or(mimetype.Lookup(kind), mimetype.Detect(content)).Extension()
}

// unflow joins the lines that a sender broke only to fit, as RFC 3676 marks them.
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimPrefix(line, " ")
		if soft := strings.HasSuffix(line, " \n") && line != "-- \n" && !strings.HasPrefix(line, ">"); soft && deleteSpace {
			line = strings.TrimSuffix(line, " \n")
		} else if soft {
			line = strings.TrimSuffix(line, "\n")
		}
		out.WriteString(line)
	}
	return out.String()
}
