// Package changeapi declares the change feed: what happened to records, in the
// order of commit, for those who keep a copy of them.
package changeapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Feed serves the changes of an audit log.
type Feed struct {
	Log      *audit.Log
	Auth     *auth.Service
	Catalogs handler.Catalogs
	// Draining reports whether the server is stopping, which ends every wait.
	Draining func() bool
}

type listInput struct {
	Cursor      string   `json:"cursor" is:"max=1000" doc:"The last next_cursor, or now. Default: the oldest change that is kept."`
	Kinds       []string `json:"kinds" is:"max=200,itemmax=100" doc:"Only these kinds. Default: all that you may get."`
	Limit       int      `json:"limit" is:"min=1,max=1000,default=100" doc:"The most changes to return."`
	WaitSeconds int      `json:"wait_seconds" is:"option,min=0,max=300" doc:"How long to wait for a change, if there is none yet."`
}

// Operations returns the package's declarations.
func (f Feed) Operations() []*op.Operation {
	return []*op.Operation{handler.Query(op.Spec{
		ID: "changes.list", Route: "GET /v1/changes",
		Summary:     "Follow the changes to records, oldest first, in the order of commit.",
		Description: "There is always a next_cursor: keep it, and send it again to miss nothing. An empty page means that you are up to date.",
		Example:     `{"limit": 100}`, Errors: []fault.Code{fault.Conflict},
	}, f.list)}
}

// recheck is how often a wait makes sure that its caller may still ask.
const recheck = time.Second

func (f Feed) list(ctx context.Context, r *handler.Request, in listInput) (page op.Page[Change], err error) {
	span := audit.Range{Workspace: r.Caller.Workspace.ID, Limit: in.Limit, Shortened: true}
	if span.Until, err = f.Log.Head(ctx, span.Workspace); err != nil {
		return page, err
	}
	if span.After, err = f.position(ctx, span, in.Cursor); err != nil {
		return page, err
	}
	for deadline := time.Now().Add(time.Duration(in.WaitSeconds) * time.Second); ; {
		if page.Items, span.After, err = f.read(ctx, r, in.Kinds, span); err != nil {
			return page, err
		}
		left := time.Until(deadline)
		if len(page.Items) > 0 || left <= 0 || f.Draining() {
			page.NextCursor, err = f.cursor(ctx, span.Workspace, span.After)
			return page, err
		}
		if span.Until, err = f.Log.Wait(ctx, span.Workspace, span.After, min(left, recheck)); err != nil {
			return page, err
		}
		caller, err := f.Auth.Refresh(ctx, r.Caller, r.Origin)
		if err != nil {
			return page, err
		}
		r = &handler.Request{Caller: caller, Origin: r.Origin, Operation: r.Operation, DB: r.DB}
		if err := caller.Permit(r.Operation); err != nil {
			return page, err
		}
	}
}

// read returns the first changes of a range that the caller asked for and may see.
func (f Feed) read(ctx context.Context, r *handler.Request, names []string, span audit.Range) (changes []Change, next int64, err error) {
	// A catalogue from before the range's end might lack a kind that is in it.
	catalog, err := f.Catalogs.Latest(ctx, span.Workspace)
	if err != nil {
		return nil, 0, err
	}
	engine := record.OfCatalog(catalog)
	wanted, err := choose(&handler.Request{Caller: r.Caller, Catalog: catalog}, engine, names)
	if err != nil {
		return nil, 0, err
	}
	span.Types = []string{}
	for _, k := range wanted {
		for _, action := range actions {
			span.Types = append(span.Types, k.Noun+"."+action)
		}
	}
	for len(changes) == 0 && span.After < span.Until {
		var entries []audit.Entry
		if entries, span.After, err = f.Log.Read(ctx, span); errors.Is(err, audit.ErrExpired) {
			return nil, 0, expired()
		} else if err != nil {
			return nil, 0, err
		}
		for _, e := range entries {
			// A kind that was deleted may have left its noun to another.
			if k := engine.KindOf(e.SubjectID); slices.Contains(wanted, k) {
				change, err := describe(ctx, r.DB, k, e)
				if err != nil {
					return nil, 0, err
				}
				changes = append(changes, change)
			}
		}
	}
	return changes, span.After, nil
}

// choose returns the kinds with the names, or all that the caller may get.
func choose(r *handler.Request, engine *record.Engine, names []string) (chosen []*record.Kind, err error) {
	var allowed []string
	for _, k := range engine.Kinds() {
		if r.May(k.Op("get")) {
			allowed = append(allowed, k.Name)
		}
	}
	if len(names) == 0 {
		names = allowed
	}
	var problems []fault.FieldError
	for i, given := range names {
		for name := range strings.SplitSeq(given, ",") {
			k := engine.Kind(strings.TrimSpace(name))
			if k == nil {
				problems = append(problems, schema.NotAllowed("kinds["+strconv.Itoa(i)+"]", name, allowed, "must be a kind of record"))
				continue
			}
			chosen, err = append(chosen, k), cmp.Or(err, r.Permit(k.Op("get")))
		}
	}
	if err == nil && problems != nil {
		err = fault.InvalidFields(problems...)
	}
	return chosen, err
}
