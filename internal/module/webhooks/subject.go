package webhooks

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Subject is a kind of thing that events are about.
type Subject struct {
	// Name and each of Verbs make the type of an [handler.Change]: contact.created.
	Name  string
	Verbs []string
	// Guard is the operation that reads one. A subscriber must be permitted it.
	Guard string
	// Personal means that each belongs to an account. An endpoint then hears
	// only of what its own account did, unless an admin subscribed it.
	Personal bool
}

// testEvent is the type of the event that webhooks.test sends.
const testEvent = "webhook.test"

// subject returns the subject of an event type or pattern.
func (m *Module) subject(event string) (Subject, bool) {
	name, _, _ := strings.Cut(event, ".")
	i := slices.IndexFunc(m.Subjects, func(s Subject) bool { return s.Name == name })
	if i < 0 {
		return Subject{}, false
	}
	return m.Subjects[i], true
}

// wants reports whether the endpoint is to hear of what an account did.
func (w Webhook) wants(subject Subject, event, account string) bool {
	return w.Enabled && (!subject.Personal || w.byAdmin || w.account == account) &&
		(slices.Contains(w.Events, event) || slices.Contains(w.Events, subject.Name+".*"))
}

// permit says why the caller may not see or change what the endpoint hears, or
// returns nil. Without it, a webhook would be a side door to every record's id.
func (m *Module) permit(r *handler.Request, w Webhook, events ...string) error {
	for _, event := range events {
		subject, known := m.subject(event)
		if !known {
			continue
		}
		if err := r.Permit(subject.Guard); err != nil {
			return err
		}
		if subject.Personal && !r.Caller.IsAdmin() && (w.byAdmin || w.account != r.Caller.AccountID) {
			return fault.Newf(fault.Forbidden, "This webhook hears of %s events that are not yours.", subject.Name).
				WithRemediation("Ask an admin, or create a webhook of your own.")
		}
	}
	return nil
}

// visibleTypes returns the event types whose deliveries to the endpoint the
// caller may see, as query arguments.
func (m *Module) visibleTypes(r *handler.Request, w Webhook) []any {
	types := []any{testEvent}
	for _, subject := range m.Subjects {
		if m.permit(r, w, subject.Name) == nil {
			for _, verb := range subject.Verbs {
				types = append(types, subject.Name+"."+verb)
			}
		}
	}
	return types
}

// withEventTypes gives an operation's events field its allowed values.
func (m *Module) withEventTypes(o *op.Operation) *op.Operation {
	input := o.Input.Clone()
	i := slices.Index(input.Names(), "events")
	input.Fields[i] = input.Fields[i].Clone()
	item := &schema.Field{Type: schema.String}
	for _, subject := range m.Subjects {
		for _, verb := range append([]string{"*"}, subject.Verbs...) {
			item.Enum = append(item.Enum, subject.Name+"."+verb)
		}
	}
	input.Fields[i].Items = item
	return o.Reshape(input, nil)
}
