package webhooks

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/event"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
)

// condition compiles an endpoint's "if" for the events about one subject.
func (w Webhook) condition(r *handler.Request, subject event.Subject) (*expression.Expression, error) {
	var state *schema.Field
	if get := r.Catalog.ByID(subject.Guard); get != nil && !subject.Personal { // a record
		state = get.Output
	}
	return expression.Env{Now: r.Now, Zone: r.Caller.Workspace.Zone(), Me: w.account, Scope: expression.Fields{
		expression.Describe("before", state), expression.Describe("after", state),
		{Name: "type", Type: expression.Text}, {Name: "account_id", Type: expression.Text},
	}}.Condition("if", w.If)
}

// checkCondition makes sure that an endpoint's "if" fits each of its subjects.
func checkCondition(r *handler.Request, w Webhook) error {
	if w.If == "" {
		return nil
	}
	for _, pattern := range w.Events {
		subject, known := event.SubjectOf(r.Catalog, pattern)
		if !known {
			continue
		}
		x, err := w.condition(r, subject)
		if err != nil {
			return err
		}
		if subject.Personal && slices.ContainsFunc([]string{"before", "after"}, x.Uses) {
			return fault.InvalidFields(fault.Field("if", "cannot use before or after, which %s events do not have", subject.Name))
		}
	}
	return nil
}

// An eventFilter applies one endpoint's "if" to the changes of one transaction.
type eventFilter struct {
	Webhook
	tx       *handler.Tx
	compiled map[string]*expression.Expression // by subject
}

// passes reports whether a change meets the condition. One that can no longer be
// judged, because a field has gone or holds something else, is sent: a receiver
// can ignore an event, but cannot know of one that was dropped.
func (m *Module) passes(ctx context.Context, s *eventFilter, subject event.Subject, change handler.Change) bool {
	if s.If == "" {
		return true
	}
	var err error
	if s.compiled[subject.Name] == nil {
		s.compiled[subject.Name], err = s.condition(s.tx.Request, subject)
	}
	if change.Guard != subject.Guard { // its states are not the subject's, and need another right
		change.Before, change.After = nil, nil
	}
	holds := false
	if err == nil {
		holds, err = s.compiled[subject.Name].Holds(schema.Marshal(struct {
			Before    json.RawMessage `json:"before"`
			After     json.RawMessage `json:"after"`
			Type      string          `json:"type"`
			AccountID string          `json:"account_id"`
		}{change.Before, change.After, change.Type, s.tx.Caller.AccountID}))
	}
	if err != nil {
		m.Logger.WarnContext(ctx, "cannot judge a webhook's condition, so its event is sent", "webhook_id", s.ID, "error", err)
	}
	return holds || err != nil
}
