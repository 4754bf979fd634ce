package mail

import (
	"cmp"
	"context"
	"errors"
	netmail "net/mail"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/markdown"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/store/db"
)

// deliver makes one attempt. If the process dies between the server's acceptance and the
// note of that, the mail is sent again; SMTP has no way to ask.
func (m *Module) deliver(ctx context.Context, t *queue.Task[string]) error {
	h := m.DB.Read(t.Workspace)
	mail, err := scan(h.Row(ctx, selectMail+` AND id = ?`, t.Args))
	switch {
	case errors.Is(err, db.ErrNoRows): // it has been purged
		return m.DB.Write(ctx, t.Workspace, func(tx *db.Tx) error { return m.Files.Release(ctx, tx, t.Args) })
	case err != nil:
		return err
	case m.Server == nil: // another node has one, or this one will
		return queue.Snooze(time.Minute)
	}
	message, err := mail.compose()
	for _, id := range mail.Attachments {
		err = cmp.Or(err, m.attach(ctx, h, message, id))
	}
	if err == nil {
		err = m.Server.send(ctx, message)
	}
	last, cancel := queue.WithGracePeriod(ctx)
	defer cancel()
	return errors.Join(err, m.DB.Write(last, t.Workspace, func(tx *db.Tx) error {
		if err != nil {
			return tx.Exec(last, `UPDATE mail SET problem = ? WHERE workspace_id = :workspace AND id = ?`, fault.From(err).Message, mail.ID)
		}
		return m.finish(last, tx, t, `status = 'sent', problem = '', sent_at = ?`, db.Now())
	}))
}

func (m *Module) finish(ctx context.Context, tx *db.Tx, t *queue.Task[string], set string, value any) error {
	if err := t.Finish(ctx, tx); err != nil {
		return err
	}
	if err := tx.Exec(ctx, `UPDATE mail SET `+set+` WHERE workspace_id = :workspace AND id = ?`, value, t.Args); err != nil {
		return err
	}
	return m.Files.Release(ctx, tx, t.Args)
}

// giveUp marks a mail as failed, and says so on its record's timeline.
func (m *Module) giveUp(ctx context.Context, t *queue.Task[string], cause error) error {
	return m.Audit.WriteAsSystem(ctx, t.Workspace, "mail.send", func(tx *handler.Tx) error {
		if err := m.finish(ctx, tx.DB, t, `status = 'failed', problem = ?`, fault.From(cause).Message); err != nil {
			return err
		}
		mail, err := scan(tx.DB.Row(ctx, selectMail+` AND id = ?`, t.Args))
		if errors.Is(err, db.ErrNoRows) {
			return nil
		}
		mail.record(tx, "failed")
		return err
	})
}

func (c Content) compose() (*gomail.Msg, error) {
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	m.FromMailAddress(&netmail.Address{Name: c.From.Name, Address: c.From.Address})
	err := errors.Join(m.To(c.To...), m.Cc(c.Cc...), m.Bcc(c.Bcc...))
	if c.From.ReplyTo != "" {
		err = errors.Join(err, m.ReplyTo(c.From.ReplyTo))
	}
	if err != nil {
		return m, fault.Newf(fault.Failed, "One of its addresses cannot be written in a mail.").WithCause(err)
	}
	m.Subject(c.Subject)
	m.SetMessageIDWithValue(c.MessageID)
	m.SetDateWithValue(c.CreatedAt)
	if n := len(c.References); n > 0 {
		m.SetGenHeader(gomail.HeaderInReplyTo, "<"+c.References[n-1]+">")
		m.SetGenHeader(gomail.HeaderReferences, "<"+strings.Join(c.References, "> <")+">")
	}
	if c.Automatic { // so that an out-of-office answer starts no loop
		m.SetGenHeader("Auto-Submitted", "auto-generated")
	}
	m.SetBodyString(gomail.TypeTextPlain, c.Body)
	m.AddAlternativeString(gomail.TypeTextHTML, markdown.Letter(c.Body))
	return m, nil
}

func (m *Module) attach(ctx context.Context, h db.Handle, message *gomail.Msg, id string) error {
	f, err := file.Load(ctx, h, id)
	if err != nil {
		return err
	}
	content, err := m.Files.Open(ctx, f)
	if err != nil {
		return err
	}
	defer content.Close()
	return message.AttachReader(f.Name, content, gomail.WithFileContentType(gomail.ContentType(f.MIME)))
}
