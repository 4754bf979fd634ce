// Package recordapi holds the operations that span kinds of record. They are
// always on, and authorise kind by kind or step by step.
package recordapi

import (
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/search"
)

// Operations returns the module's operations. Search covers every kind of record,
// and the further sources.
func Operations(more ...search.Source) []*op.Operation {
	return []*op.Operation{searchOp(more), batchOp()}
}
