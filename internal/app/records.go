package app

import (
	"slices"

	"github.com/bureauhq/bureau/internal/module/automation"
	"github.com/bureauhq/bureau/internal/module/billing"
	"github.com/bureauhq/bureau/internal/module/content"
	"github.com/bureauhq/bureau/internal/module/mail"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/dispatch"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/module/activity"
	"github.com/bureauhq/bureau/internal/module/crm"
	"github.com/bureauhq/bureau/internal/module/kindapi"
	"github.com/bureauhq/bureau/internal/module/recordapi"
	"github.com/bureauhq/bureau/internal/module/support"
	"github.com/bureauhq/bureau/internal/module/tasks"
	"github.com/bureauhq/bureau/internal/module/transfer"
	"github.com/bureauhq/bureau/internal/module/viewapi"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/supervise"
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
		billing.Products(),
		billing.Quotes(),
		billing.Invoices(),
		billing.Payments(),
	)
}

// profiles says how other programs write the kinds that they export.
func profiles() transfer.Profiles {
	return transfer.Profiles{
		"contacts":  transfer.AddressBook(),
		"companies": transfer.Organisations(),
		"leads":     transfer.People(),
		"deals":     transfer.Sales(),
		"activity":  transfer.Notes(),
	}
}

// erasers lists every package that keeps copies of records' data. The audit log comes
// first, since it tells the others by what to know a record.
func erasers() []purge.Eraser {
	return []purge.Eraser{audit.Erase, dispatch.EraseReplays, job.Erase, supervise.Erase, transfer.Erase, file.EraseAttachments, viewapi.Erase, mail.Erase, automation.Erase, content.Erase}
}

// recordOperations returns the operations on records. Search also covers the files.
func recordOperations(e *record.Engine, files *file.Store) []*op.Operation {
	return slices.Concat(e.Operations(), crm.Operations(e), activity.Operations(), support.Operations(e, files), billing.Operations(files), recordapi.Operations(files.Source()), kindapi.Operations(), viewapi.Operations())
}
