// Package mail sends mail through the instance's SMTP server. A mail is queued in its
// write's transaction, so it goes only if that commits, and is then tried until it is
// accepted.
package mail

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Config is what the module works with.
type Config struct {
	// Server is nil if none is set.
	Server *Server
	// From is the address of workspaces that have set no sender. It may be empty.
	From       string
	DB         *db.DB
	Background *queue.Queue
	Audit      *audit.Log
	Files      *file.Store
}

// A Module queues and delivers mail.
type Module struct {
	Config
	outbox *queue.Tasks[string]
}

// New returns a module that has touched nothing.
func New(c Config) *Module {
	m := &Module{Config: c}
	m.outbox = queue.Define(c.Background, queue.Kind[string]{Name: "mail.send", Run: m.deliver, Failed: m.giveUp, Workers: 4, Timeout: 5 * time.Minute})
	return m
}

// Operations returns the module's declarations.
func (m *Module) Operations() []*op.Operation {
	return []*op.Operation{m.sendOp(), getOp(), listOp(), m.senderOp(), setSenderOp()}
}

// A Letter is what a caller says of a mail.
type Letter struct {
	To          []string `json:"to" is:"required,format=email,max=100,itemmax=320" doc:"The recipients' addresses."`
	Cc          []string `json:"cc,omitempty" is:"format=email,max=100,itemmax=320" doc:"Who gets a copy."`
	Bcc         []string `json:"bcc,omitempty" is:"format=email,max=100,itemmax=320" doc:"Who gets a copy that the others do not see."`
	Subject     string   `json:"subject" is:"required,max=500" doc:"One line. A line break in it becomes a space."`
	Body        string   `json:"body" is:"required,format=text,max=200000" doc:"The text, in Markdown. Any HTML in it is sent as text."`
	Attachments []string `json:"attachments,omitempty" is:"max=50,itemmax=100,ref=files" doc:"The ids of stored files, of 25 MB at most together."`
	RecordID    string   `json:"record_id,omitempty" is:"max=100" doc:"The record on whose timeline it shows."`
	References  []string `json:"references,omitempty" is:"max=50,itemmax=500" doc:"The Message-IDs of its thread, oldest first. It is a reply to the last."`
}

// Content is a mail as it was queued. It is a stored format.
type Content struct {
	Letter
	From      Sender    `json:"from"`
	MessageID string    `json:"message_id" doc:"Every attempt has this one, by which a mail program drops a second copy."`
	AccountID string    `json:"account_id"`
	Automatic bool      `json:"automatic,omitempty" doc:"An automation sent it, and its header says so."`
	CreatedAt time.Time `json:"created_at"`
}

// A Mail is one that Bureau has sent or is sending.
type Mail struct {
	ID string `json:"id"`
	Content
	Status  string    `json:"status" is:"enum=queued|sent|failed" doc:"Sent means that the SMTP server has accepted it."`
	Problem string    `json:"problem,omitempty" doc:"Why the last attempt failed."`
	SentAt  time.Time `json:"sent_at,omitzero"`
}

const (
	readGuard  = "mail.get"
	selectMail = `SELECT id, content, status, problem, sent_at FROM mail WHERE workspace_id = :workspace`
)

func scan(row db.Scanner) (m Mail, err error) {
	err = row.Scan(&m.ID, db.JSON(&m.Content), &m.Status, &m.Problem, &m.SentAt)
	return m, err
}

// record notes an event about the mail. It belongs to the mail's record, if there is one.
func (m Mail) record(tx *handler.Tx, event string) {
	guard := readGuard
	if k := record.Within(tx).KindOf(m.RecordID); k != nil {
		guard = handler.BothGuards(readGuard, k.Op("get"))
	}
	tx.Record(handler.Change{Type: "mail." + event, SubjectID: cmp.Or(m.RecordID, m.ID), Guard: guard, After: schema.Marshal(m)})
}

// visible reports whether the caller may read the kind of record that a mail is about.
func (m Mail) visible(r *handler.Request) bool {
	k := record.Of(r).KindOf(m.RecordID)
	return k == nil || r.May(k.Op("get"))
}

func getOp() *op.Operation {
	type input struct {
		ID string `json:"id" is:"required,max=100" doc:"The mail's id."`
	}
	return handler.Query(op.Spec{
		ID: readGuard, Route: "GET /v1/mail/{id}", Scope: op.Mail.Read(), Summary: "Get a mail that was sent, and how its delivery went.",
		Example: `{"id": "mail_01jf3m8x5kq2v7w9y0z4a6b8cd"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in input) (Mail, error) {
		m, err := scan(r.DB.Row(ctx, selectMail+` AND id = ?`, in.ID))
		if errors.Is(err, db.ErrNoRows) || err == nil && !m.visible(r) {
			return Mail{}, fault.NoResource("mail", in.ID)
		}
		return m, err
	})
}

func listOp() *op.Operation {
	type input struct {
		Status   string `json:"status" is:"enum=queued|sent|failed" doc:"Only those with this status."`
		RecordID string `json:"record_id" is:"max=100" doc:"Only those about this record."`
		handler.Paging
	}
	return handler.Query(op.Spec{
		ID: "mail.list", Route: "GET /v1/mail", Scope: op.Mail.Read(), Shows: readGuard, Summary: "List the mail that was sent, newest first.", Example: `{"status": "failed"}`,
	}, func(ctx context.Context, r *handler.Request, in input) (op.Page[Mail], error) {
		l := handler.Listing[Mail]{Select: selectMail, Scan: scan, ID: func(m Mail) string { return m.ID }}
		if in.Status != "" {
			l.Where(`status = ?`, in.Status)
		}
		if in.RecordID != "" {
			l.Where(`record_id = ?`, in.RecordID)
		}
		page, err := handler.List(ctx, r.DB, in.Paging, l)
		page.Items = slices.DeleteFunc(page.Items, func(m Mail) bool { return !m.visible(r) })
		return page, err
	})
}

// Erase is a [purge.Eraser]. It forgets the mail that is about an erased record or that
// quotes one. What is still queued is then never sent.
func Erase(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	var gone []Mail
	err := tx.Each(ctx, func(row db.Scanner) error {
		m, err := scan(row)
		if p.QuotedIn(schema.Marshal(m.Letter)) {
			gone = append(gone, m)
		}
		return err
	}, selectMail)
	for _, m := range gone {
		err = errors.Join(err,
			tx.Exec(ctx, `DELETE FROM mail WHERE workspace_id = :workspace AND id = ?`, m.ID),
			tx.Exec(ctx, `UPDATE audit_events SET after_state = NULL WHERE `+audit.OfSubject+` AND after_state LIKE ?`, cmp.Or(m.RecordID, m.ID), `{"id":"`+m.ID+`"%`),
			tx.Exec(ctx, `UPDATE idempotency_keys SET data = ? WHERE workspace_id = :workspace AND data LIKE ?`, `{"id":"`+m.ID+`","purged":true}`, `{"id":"`+m.ID+`"%`))
	}
	return err
}
