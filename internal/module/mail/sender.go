package mail

import (
	"cmp"
	"context"
	"net"
	"net/url"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/setting"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Sender is whom a workspace's mail comes from.
type Sender struct {
	Address string `json:"address" is:"required,format=email,max=320" doc:"An address that the SMTP server may send from."`
	Name    string `json:"name,omitempty" is:"max=200" doc:"The name that recipients see."`
	ReplyTo string `json:"reply_to,omitempty" is:"format=email,max=320" doc:"Where answers go, if not to the address."`
}

const senderSetting = setting.Of[Sender]("mail.sender")

// sender returns the workspace's own, or else the instance's.
func (m *Module) sender(ctx context.Context, r *handler.Request, h db.Handle) (Sender, error) {
	s, err := senderSetting.Load(ctx, h)
	host := "localhost"
	if u, err := url.Parse(r.BaseURL); err == nil && net.ParseIP(u.Hostname()) == nil {
		host = u.Hostname()
	}
	s.Address = cmp.Or(s.Address, m.From, "bureau@"+host)
	return s, err
}

func (m *Module) senderOp() *op.Operation {
	return handler.Query(op.Spec{
		ID: "mail.sender", Route: "GET /v1/mail-sender", Scope: op.Mail.Read(), Summary: "Show whom this workspace's mail comes from.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, _ struct{}) (Sender, error) {
		return m.sender(ctx, r, r.DB)
	})
}

func setSenderOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "mail.set_sender", Route: "PUT /v1/mail-sender", Scope: op.SettingsAdmin, Module: op.Mail, Destructive: true,
		Summary: "Set whom this workspace's mail comes from.", Example: `{"address": "help@example.com", "name": "Example Support"}`,
	}, func(ctx context.Context, tx *handler.Tx, in Sender) (Sender, error) {
		before, err := senderSetting.Lock(ctx, tx.DB)
		if err != nil {
			return in, err
		}
		in.Name = oneLine(in.Name)
		tx.Record(handler.Change{Type: "sender.updated", Guard: "mail.sender", Before: schema.Marshal(before), After: schema.Marshal(in)})
		return in, senderSetting.Store(ctx, tx.DB, in)
	})
}
