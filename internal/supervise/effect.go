package supervise

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// An effect is what changes of one type amount to, whichever operation made them.
type effect struct {
	// operations are those that exist to make such a change: contacts.delete for
	// contact.deleted.
	operations []string
	// record means that the subject is a record, and so counts.
	record bool
}

// verbs holds the events that are not simply one verb's past tense.
var verbs = map[string][]string{
	"restored": {"update", "restore"},
	"purged":   {"delete", "purge"},
	"replied":  {"reply"},
	"sent":     {"send"},
	"kept":     {"keep"},
	"uploaded": {"upload", "create"},
}

func effectOf(catalog *op.Catalog, eventType, guard string) (e effect) {
	noun, event, _ := strings.Cut(eventType, ".")
	group, _, _ := strings.Cut(guard, ".")
	if model := record.OfCatalog(catalog); guard == "" || model.Kind(group) == nil || model.Kind(group).Noun != noun {
		group = nouns.Plural(noun) // a custom field or an attachment is guarded by its record's kind
		if k := model.KindCalled(noun); guard == "" && k != nil {
			group, e.record = k.Name, true
		}
	} else {
		e.record = true
	}
	candidates := verbs[event]
	if candidates == nil {
		candidates = []string{strings.TrimSuffix(event, "d"), strings.TrimSuffix(event, "ed")}
	}
	for _, verb := range candidates {
		id := group + "." + verb
		if catalog.ByID(noun+"."+verb) != nil { // a group such as mail has no plural
			id = noun + "." + verb
		}
		// An append-only kind has no delete or update, and an undo or a merge still makes them.
		exists := catalog.ByID(id) != nil || e.record && (verb == "delete" || verb == "update")
		if exists && !slices.Contains(e.operations, id) {
			e.operations = append(e.operations, id)
		}
	}
	return e
}

func isKind(catalog *op.Catalog, group string) bool {
	return record.OfCatalog(catalog).Kind(group) != nil
}

// isBookkeeping reports whether a change only tells of a decision or of a job's progress.
func isBookkeeping(r *handler.Request, c handler.Change) bool {
	return strings.HasPrefix(c.Type, "approval.") || strings.HasPrefix(c.Type, "job.") && c.Type != jobQueued && r.Operation.Runs()
}

const jobQueued = "job.queued"
