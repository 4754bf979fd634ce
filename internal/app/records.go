package app

import (
	"slices"

	"github.com/bureauhq/bureau/internal/module/activity"
	"github.com/bureauhq/bureau/internal/module/crm"
	"github.com/bureauhq/bureau/internal/module/recordapi"
	"github.com/bureauhq/bureau/internal/module/support"
	"github.com/bureauhq/bureau/internal/module/tasks"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/search"
)

// newRecords returns the engine with every kind of record.
func newRecords() *record.Engine {
	return record.New(
		crm.Contacts(),
		crm.Companies(),
		crm.Leads(),
		crm.Deals(),
		tasks.Tasks(),
		activity.Log(),
		support.Tickets(),
	)
}

// recordOperations returns the operations on records. Search also covers the sources.
func recordOperations(e *record.Engine, sources ...search.Source) []*op.Operation {
	return slices.Concat(e.Operations(), crm.Operations(e), activity.Operations(e), support.Operations(e), recordapi.Operations(e, sources...))
}
