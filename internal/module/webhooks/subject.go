package webhooks

import (
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/event"
	"github.com/bureauhq/bureau/internal/handler"
)

// testEvent is the type of the event that webhooks.test sends.
const testEvent = "webhook.test"

// wants reports whether the endpoint is to hear of what an account did.
func (w Webhook) wants(subject event.Subject, eventType, account string) bool {
	return w.Enabled && (!subject.Personal || w.byAdmin || w.account == account) &&
		(slices.Contains(w.Events, eventType) || slices.Contains(w.Events, subject.Name+".*"))
}

// permit says why the caller may not see or change what the endpoint hears, or
// returns nil. Without it, a webhook would be a side door to every record's id.
func permit(r *handler.Request, w Webhook, events ...string) error {
	for _, pattern := range events {
		subject, known := event.SubjectOf(r.Catalog, pattern)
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
func visibleTypes(r *handler.Request, w Webhook) []any {
	types := []any{testEvent}
	for _, subject := range event.Subjects(r.Catalog) {
		if permit(r, w, subject.Name) == nil {
			for _, verb := range subject.Verbs {
				types = append(types, subject.Name+"."+verb)
			}
		}
	}
	return types
}
