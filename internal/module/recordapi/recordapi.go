// Package recordapi holds the operations that span kinds of record. They are
// always on, and authorise kind by kind or step by step.
package recordapi

import (
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/search"
)

// Operations returns the module's operations. Search covers the engine's kinds
// and any further sources.
func Operations(e *record.Engine, more ...search.Source) []*op.Operation {
	var sources []search.Source
	for _, k := range e.Kinds() {
		sources = append(sources, k.Source())
	}
	fields := customFields{e}
	return []*op.Operation{
		searchOp(append(sources, more...)), batchOp(e),
		fields.createOp(), fields.listOp(), fields.updateOp(), fields.deleteOp(),
	}
}
