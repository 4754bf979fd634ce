// Package event lists what can happen in a workspace, for webhooks and automations
// to listen to. An event's type is that of a change: contact.created.
package event

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Subject is a kind of thing that events are about.
type Subject struct {
	// Name and each of Verbs make the type of an event.
	Name  string
	Verbs []string
	// Guard is the operation that reads one. A listener must be permitted it.
	Guard string
	// Personal means that each belongs to an account. A listener then hears only
	// of its own account's, unless an admin set it up.
	Personal bool
}

// others are the subjects that are no records.
var others = []Subject{
	{Name: "file", Guard: "files.get", Personal: true, Verbs: []string{"uploaded", "created", "attached", "detached", "kept", "deleted", "updated", "restored", "purged"}},
	{Name: "job", Guard: "jobs.get", Personal: true, Verbs: []string{"queued", "succeeded", "failed", "cancelled"}},
	{Name: "mail", Guard: "mail.get", Verbs: []string{"sent", "failed"}},
	{Name: "approval", Guard: "approvals.get", Personal: true, Verbs: []string{"requested", "decided"}},
}

func subjectOf(k *record.Kind) Subject {
	return Subject{Name: k.Noun, Guard: k.Op("get"), Verbs: k.Events()}
}

// Subjects returns those of a workspace.
func Subjects(c *op.Catalog) (all []Subject) {
	for _, k := range record.OfCatalog(c).Kinds() {
		all = append(all, subjectOf(k))
	}
	return append(all, others...)
}

// SubjectOf returns the subject of an event's type, or of a pattern such as contact.*.
func SubjectOf(c *op.Catalog, eventType string) (Subject, bool) {
	name, _, _ := strings.Cut(eventType, ".")
	if k := record.OfCatalog(c).KindCalled(name); k != nil {
		return subjectOf(k), true
	}
	if i := slices.IndexFunc(others, func(s Subject) bool { return s.Name == name }); i >= 0 {
		return others[i], true
	}
	return Subject{}, false
}

// Patterns returns a function for [op.Operation.InputFor], by which a member of an
// input must be the type of an event, or stand for all of one subject.
func Patterns(member string) func(*op.Catalog, *schema.Field) *schema.Field {
	return func(c *op.Catalog, input *schema.Field) *schema.Field {
		var patterns []string
		for _, subject := range Subjects(c) {
			for _, verb := range append([]string{"*"}, subject.Verbs...) {
				patterns = append(patterns, subject.Name+"."+verb)
			}
		}
		return input.WithEnum(member, patterns)
	}
}
