package console

import (
	"strings"

	"github.com/bureauhq/bureau/internal/op"
)

// areas lists the parts of the console. A new one is a file, and a line here.
func areas() []area {
	return []area{
		derivedArea(),
		homeArea(),
		searchArea(),
		approvalsArea(),
		tasksArea(),
		ticketsArea(),
		kindsArea(),
		dealsArea(),
		viewsArea(),
		bulkArea(),
		billingArea(),
		contentArea(),
		automationsArea(),
		mailArea(),
		mergeArea(),
		importsArea(),
		toolsArea(),
		pdfFormsArea(),
		jobsArea(),
		filesArea(),
		usageArea(),
		requestsArea(),
		referenceArea(),
		settingsArea(),
		accountsArea(),
		agentsArea(),
		webhooksArea(),
	}
}

// An area is what one part of the console adds to the pages that are derived from
// the catalogue, or changes in them. Every member is optional.
type area struct {
	// routes holds its pages by their method and their path under [Root], such as
	// "GET jobs/{id}". A handler gets only visitors who are in a workspace.
	routes map[string]pageFunc
	// entries are its places in the navigation.
	entries []entry
	// home returns its cards on the home page.
	home func(*visit) []card
	// choices returns the values of a field that each workspace decides, by "group.field".
	choices map[string]func(*visit) []string

	// The rest are keyed by an operation's id, or by "*.verb".

	// forms adjusts an operation's form, both when it is shown and when it comes back.
	forms map[string]formHook
	// items adjusts the page of the item that an operation gets.
	items map[string]itemHook
	// lists adjusts the page of the records that an operation lists.
	lists map[string]func(*visit, *page)
	// rows adjusts each row of the table that an operation lists.
	rows map[string]rowHook
	// columns names that table's columns.
	columns map[string][]string
	// offers reports whether an item, as it now is, should have the operation's button.
	// For a create, the item is the record that the new one would refer to, or nil.
	offers map[string]offerHook
	// notices words what the next page says once the operation has succeeded.
	notices map[string]string
}

type (
	formHook  func(*visit, *draft)
	itemHook  func(*visit, *page, *itemPage)
	rowHook   func(*visit, *row, object)
	offerHook func(*visit, object) bool
)

// derivedArea serves the pages that every group and operation has.
func derivedArea() area {
	return area{
		routes: map[string]pageFunc{
			"POST switch":         (*visit).switchWorkspace,
			"GET do/{operation}":  (*visit).offer,
			"POST do/{operation}": (*visit).perform,
			"GET {group}":         (*visit).collection,
			"GET {group}/{id}":    (*visit).item,
		},
		notices: map[string]string{"activity.create": "Activity logged."},
	}
}

// hooks returns what the areas hold for an operation: first under "*.verb", then
// under its id. A workspace's own kind may have a built-in group's name, and gets
// only the first.
func hooks[T any](v *visit, o *op.Operation, of func(area) map[string]T) (found []T) {
	_, verb, _ := strings.Cut(o.ID, ".")
	keys := []string{"*." + verb, o.ID}
	if o.Module == op.Custom && v.groups.named(o.Group()).isKind() {
		keys = keys[:1]
	}
	for _, key := range keys {
		for _, a := range v.areas {
			if hook, ok := of(a)[key]; ok {
				found = append(found, hook)
			}
		}
	}
	return found
}
