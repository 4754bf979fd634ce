package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxAttached is what the usual mail servers take.
const maxAttached = 25_000_000

func (m *Module) sendOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "mail.send", Route: "POST /v1/mail", Status: http.StatusAccepted, Scope: op.Mail.Write(),
		Summary:     "Send a mail. It cannot be taken back.",
		Description: "It is queued at once, and tried for a day. mail.get shows whether the server has accepted it.",
		Example:     `{"to": ["ana@example.com"], "subject": "Your order", "body": "It is **on its way**."}`,
		Errors:      []fault.Code{fault.MissingDependency, fault.TooLarge},
	}, func(ctx context.Context, tx *handler.Tx, in Letter) (Mail, error) {
		mail := Mail{ID: ids.New("mail"), Status: "queued"}
		if err := m.check(ctx, tx, mail.ID, &in); err != nil {
			return mail, err
		}
		if m.Server == nil {
			return mail, noServer()
		}
		from, err := m.sender(ctx, tx.Request, tx.DB.Handle)
		if err != nil {
			return mail, err
		}
		if strings.HasSuffix(from.Address, "@localhost") {
			tx.Warnf("It comes from %s, which mail servers may refuse. Set a sender with mail.set_sender, or BUREAU_MAIL_FROM.", from.Address)
		}
		mail.Content = Content{
			Letter: in, From: from, MessageID: mail.ID + from.Address[strings.LastIndex(from.Address, "@"):],
			AccountID: tx.Caller.AccountID, Automatic: tx.Caller.Method == op.ByDelegation, CreatedAt: tx.Now,
		}
		mail.record(tx, "sent")
		err = tx.DB.Exec(ctx, `INSERT INTO mail (workspace_id, id, record_id, content, status, problem) VALUES (:workspace, ?, ?, ?, ?, '')`,
			mail.ID, db.Null(&in.RecordID), db.JSON(&mail.Content), mail.Status)
		if err != nil {
			return mail, err
		}
		return mail, m.outbox.Enqueue(ctx, tx.DB, mail.ID, queue.Options{})
	})
}

func noServer() error {
	err := fault.NeedsEngine("smtp", "bureau serve --smtp smtp://user:password@host:587")
	err.Message = "No mail server is set."
	return err.WithRemediation("Start the server with --smtp, or set BUREAU_SMTP for a command on the host, then send it again.")
}

var messageID = regexp.MustCompile(`^[!-;=?-~]+$`)

// oneLine leaves of a text nothing that could end a header.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// check makes a letter fit to send, and holds its attachments until it has gone.
func (m *Module) check(ctx context.Context, tx *handler.Tx, id string, l *Letter) error {
	var problems []fault.FieldError
	if l.Subject = oneLine(l.Subject); l.Subject == "" {
		problems = append(problems, fault.Field("subject", "is required"))
	}
	for i, reference := range l.References {
		if l.References[i] = strings.Trim(reference, "<>"); !messageID.MatchString(l.References[i]) {
			problems = append(problems, fault.Field(fmt.Sprintf("references[%d]", i), "must be a Message-ID, such as abc@example.com"))
		}
	}
	var size int64
	for i, fileID := range l.Attachments {
		f, err := m.Files.Get(ctx, tx.Request, tx.DB.Handle, fileID)
		if err == nil {
			size, err = size+f.Size, cmp.Or(tx.Permit("files.download"), file.Hold(ctx, tx.DB, id, fileID))
		}
		if errors.Is(err, fault.NotFound) {
			problems = append(problems, fault.Field(fmt.Sprintf("attachments[%d]", i), "must be the id of a file that you may read"))
		} else if err != nil {
			return err
		}
	}
	if k := record.Within(tx).KindOf(l.RecordID); k != nil {
		if err := tx.Permit(k.Op("get")); err != nil {
			return err
		}
	}
	if _, err := record.Within(tx).Find(ctx, tx.DB.Handle, l.RecordID); l.RecordID != "" && errors.Is(err, fault.ResourceNotFound) {
		problems = append(problems, fault.Field("record_id", "must be the id of a record in this workspace"))
	} else if l.RecordID != "" && err != nil {
		return err
	}
	if problems != nil {
		return fault.InvalidFields(problems...)
	} else if size > maxAttached {
		return fault.OverSize("The attachments", maxAttached).WithRemediation("Attach less, or send a link from files.download_url.")
	}
	return nil
}
