// Package kindapi declares the operations by which a workspace defines kinds of
// record, and adds fields to any kind. It checks a definition by itself; package
// record checks it against what is stored.
package kindapi

import (
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// The limits of a workspace's definitions. What has been removed counts for none.
const (
	maxKinds  = 200
	maxFields = 200
	// maxWithRemoved bounds what has been removed as well, since that is kept.
	maxWithRemoved = 1000
)

// Operations returns the module's declarations.
func Operations() []*op.Operation {
	return []*op.Operation{
		createKind(), getKind(), listKinds(), updateKind(), deleteKind(), restoreKind(),
		createField(), listFields(), updateField(), deleteField(),
	}
}

// mayDescribe says why the caller may not know a kind's fields, or returns nil.
func mayDescribe(r *handler.Request, k *record.Kind) error {
	if r.Caller.Holds(op.SchemaWrite) || r.May(k.Op("get")) || r.May(k.Op("create")) {
		return nil
	}
	return r.Permit(k.Op("get"))
}
