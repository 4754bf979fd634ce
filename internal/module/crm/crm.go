// Package crm holds contacts, companies, leads and deals.
package crm

import (
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// Operations returns what the module does beyond the engine's own operations.
func Operations(e *record.Engine) []*op.Operation {
	deals := e.Kind("deals")
	return []*op.Operation{convertOp(e), summaryOp(deals), stagesOp(deals), setStagesOp(deals)}
}
