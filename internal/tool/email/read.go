// Package email holds the tools for saved mail.
package email

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/eml"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// Tools lists the mail tools.
func Tools() []*op.Operation { return []*op.Operation{ReadTool()} }

type readInput struct {
	Input       []op.File `json:"input" is:"required,max=1000" doc:"The mails, as .eml files."`
	Attachments string    `json:"attachments" is:"enum=all|attached|none,default=all" doc:"Which to save as outputs: attached leaves out the pictures that the text shows, such as a logo."`
	AllHeaders  bool      `json:"all_headers" doc:"Also list every header, such as Received."`
}

// A Mail describes one input.
type Mail struct {
	Name        string        `json:"name"`
	From        eml.Address   `json:"from"`
	To          []eml.Address `json:"to,omitempty"`
	Cc          []eml.Address `json:"cc,omitempty"`
	Bcc         []eml.Address `json:"bcc,omitempty"`
	ReplyTo     []eml.Address `json:"reply_to,omitempty"`
	Subject     string        `json:"subject"`
	Date        time.Time     `json:"date,omitzero"`
	MessageID   string        `json:"message_id,omitempty"`
	InReplyTo   []string      `json:"in_reply_to,omitempty"`
	References  []string      `json:"references,omitempty"`
	Attachments []Attached    `json:"attachments"`
	Headers     []eml.Field   `json:"headers,omitempty"`
}

// Attached describes an attachment.
type Attached struct {
	Name   string `json:"name"`
	MIME   string `json:"mime" doc:"The type that the sender gave it."`
	Size   int    `json:"size"`
	Inline bool   `json:"inline" doc:"Whether the text shows it."`
}

// ReadTool declares email.read.
func ReadTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "email.read",
		Summary:     "Read the headers, text and attachments of saved mails.",
		Description: "The text is in the result, below who wrote it, to whom and when. The attachments are the outputs. Nothing that a mail links to is fetched.",
		Example:     `{"input": ["order.eml"]}`,
	}, func(ctx context.Context, r *tool.Run, in readInput) (tool.Infos[Mail], error) {
		return tool.Each(ctx, r, in.Input, in.read)
	})
}

func (in readInput) read(_ context.Context, r *tool.Run, file op.File) (Mail, error) {
	m, err := open(file)
	if err != nil {
		return Mail{}, err
	}
	for _, warning := range m.Warnings {
		r.Warnf("%s", warning)
	}
	info := Mail{
		Name: file.Name, To: m.To, Cc: m.Cc, Bcc: m.Bcc, ReplyTo: m.ReplyTo, Subject: m.Subject, Date: m.Date.UTC(),
		MessageID: m.MessageID, InReplyTo: m.InReplyTo, References: m.References, Attachments: []Attached{},
	}
	if len(m.From) > 0 {
		info.From = m.From[0]
	}
	if in.AllHeaders {
		info.Headers = m.Header
	}
	folder := ""
	if len(in.Input) > 1 {
		folder = tool.Stem(file.Name) + "/"
	}
	for _, a := range m.Attachments {
		info.Attachments = append(info.Attachments, Attached{a.Name, a.MIME, len(a.Content), a.Inline})
		if in.Attachments == "all" || in.Attachments == "attached" && !a.Inline {
			if err := os.WriteFile(r.Output(folder+a.Name), a.Content, 0o666); err != nil {
				return Mail{}, err
			}
		}
	}
	r.AddOwnText(printed(m))
	return info, nil
}

func open(file op.File) (*eml.Message, error) {
	f, err := os.Open(file.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	magic := make([]byte, 4)
	if _, err := f.ReadAt(magic, 0); err == nil && bytes.Equal(magic, []byte("\xd0\xcf\x11\xe0")) {
		return nil, tool.BadInput(file, "is in a format of Office, such as Outlook's .msg").WithRemediation("Save the mail as an .eml file, and send that.")
	}
	m, err := eml.Read(f)
	switch {
	case errors.Is(err, eml.ErrNotMail):
		return nil, tool.BadInput(file, "%v", err)
	case errors.Is(err, eml.ErrTooLarge):
		return nil, fault.Newf(fault.LimitExceeded, "'%s' %v.", file.Name, err)
	}
	return m, err
}

// printed returns a mail as a mail program prints it.
func printed(m *eml.Message) string {
	var out strings.Builder
	line := func(name, value string) {
		if value != "" {
			out.WriteString(name + ": " + value + "\n")
		}
	}
	list := func(addresses []eml.Address) string {
		texts := make([]string, len(addresses))
		for i, a := range addresses {
			texts[i] = a.String()
		}
		return strings.Join(texts, ", ")
	}
	var names []string
	for _, a := range m.Attachments {
		names = append(names, a.Name)
	}
	line("From", list(m.From))
	line("To", list(m.To))
	line("Cc", list(m.Cc))
	line("Date", m.Get("Date"))
	line("Subject", m.Subject)
	line("Attachments", strings.Join(names, ", "))
	return strings.TrimSpace(out.String() + "\n" + m.Text)
}
