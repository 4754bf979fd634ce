package app

import (
	"github.com/bureauhq/bureau/internal/module/webhooks"
	"github.com/bureauhq/bureau/internal/record"
)

// subjects lists what webhooks can subscribe to.
func subjects(records *record.Engine) []webhooks.Subject {
	var all []webhooks.Subject
	for _, kind := range records.Kinds() {
		all = append(all, webhooks.Subject{Name: kind.Noun, Guard: kind.Op("get"), Verbs: kind.Events()})
	}
	return append(all,
		webhooks.Subject{Name: "file", Guard: "files.get", Personal: true, Verbs: []string{"uploaded", "created", "attached", "detached", "kept", "deleted", "updated", "restored", "purged"}},
		webhooks.Subject{Name: "job", Guard: "jobs.get", Personal: true, Verbs: []string{"queued", "succeeded", "failed", "cancelled"}},
		webhooks.Subject{Name: "approval", Guard: "approvals.get", Personal: true, Verbs: []string{"requested", "decided"}},
	)
}
