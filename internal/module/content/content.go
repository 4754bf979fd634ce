// Package content is what strangers can reach: the published revisions of records, and
// forms that make records.
package content

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Config is what the module works with. Invoker must be set before the first form is sent.
type Config struct {
	DB         *db.DB
	Background *queue.Queue
	Audit      *audit.Log
	Auth       *auth.Service
	Catalogs   handler.Catalogs
	Files      *file.Store
	Invoker    op.Invoker
}

// A Module publishes records and takes in forms. It is safe for concurrent use.
type Module struct {
	Config
	// due has the id of a record as its argument.
	due     *queue.Tasks[string]
	limiter *rate.Limiter
	// recent has when the latest submissions were first sent, by the hash of their content.
	recent *lru.Cache[string, time.Time]
}

// New returns a module that has touched nothing.
func New(c Config) *Module {
	m := &Module{Config: c, limiter: rate.New(time.Minute)}
	m.recent, _ = lru.New[string, time.Time](10_000) // only a size below 1 fails
	m.due = queue.Define(c.Background, queue.Kind[string]{Name: "content.publish", Run: m.publishDue, Workers: 2})
	return m
}

// Operations returns the module's declarations, but for those that each publishing kind has.
func (m *Module) Operations() []*op.Operation {
	return []*op.Operation{
		publicListOp(), publicGetOp(), m.publicFileOp(),
		createFormOp(), getFormOp(), listFormsOp(), updateFormOp(), deleteFormOp(), m.describeOp(), m.submitOp(),
	}
}

// publicSpec completes the spec of an operation that needs no credential.
func publicSpec(spec op.Spec) op.Spec {
	spec.Access, spec.Only, spec.Errors = op.Public, []op.Interface{op.Web}, append(spec.Errors, fault.NotFound)
	return spec
}

// Erase is a [purge.Eraser].
func Erase(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	return tx.Exec(ctx, `DELETE FROM revisions WHERE workspace_id = :workspace AND record_id `+tx.InList(), db.JSON(&p.IDs))
}
