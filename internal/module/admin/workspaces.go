package admin

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// Standing is a workspace, and what the caller is in it.
type Standing struct {
	op.Workspace
	StorageBytes int64              `json:"storage_bytes" doc:"The size of its files."`
	AccountID    string             `json:"account_id"`
	Username     string             `json:"username"`
	Role         op.Role            `json:"role"`
	Operator     bool               `json:"operator"`
	Scopes       []op.Scope         `json:"scopes" doc:"All that the credential holds."`
	Supervision  []op.Oversight     `json:"supervision" doc:"What you must ask a person for, and your own limits."`
	Budgets      []supervise.Budget `json:"budgets" doc:"What you have left today, of each budget that is set."`
}

func currentWorkspace() *op.Operation {
	return handler.Query(op.Spec{
		ID: "workspace.get", Route: "GET /v1/workspace", Example: `{}`,
		Summary: "Get your workspace and its modules, with your account, scopes and what is left of your budgets.",
	}, func(ctx context.Context, r *handler.Request, _ struct{}) (Standing, error) {
		c := r.Caller
		s := Standing{Workspace: c.Workspace, AccountID: c.AccountID, Username: c.Username, Role: c.Role, Operator: c.Operator}
		s.Scopes = slices.DeleteFunc(op.Scopes(), func(scope op.Scope) bool { return !c.Holds(scope) })
		var err error
		s.Supervision = append([]op.Oversight{}, c.Oversight...)
		if s.Budgets, err = supervise.Budgets(ctx, r.DB, &c.Workspace, c.Oversight); err != nil {
			return s, err
		}
		err = r.DB.Row(ctx, `SELECT MAX(bytes) FROM file_usage WHERE workspace_id = :workspace`).Scan(db.Null(&s.StorageBytes))
		return s, err
	})
}

type bySlug struct {
	Slug string `json:"slug" is:"required,max=63" doc:"The workspace's name, of lower-case letters, digits and dashes."`
}

type moduleName op.Module

func (moduleName) Describe() *schema.Field { return choice(op.Modules()...) }

// policy is what can be set on a workspace.
type policy struct {
	Modules   []moduleName `json:"modules" doc:"The modules that are on; all others are turned off."`
	MCPAuth   string       `json:"mcp_auth" is:"enum=any|token_only|oauth_only" doc:"Which credentials MCP accepts."`
	TimeZone  string       `json:"time_zone" is:"max=100" doc:"The zone of its days, weeks and months, such as Europe/Berlin. UTC until set."`
	Currency  string       `json:"currency" is:"max=3" doc:"The ISO 4217 code for amounts that name none. USD until set."`
	Quota     *int64       `json:"quota" is:"min=0,format=bytes" doc:"Bytes of files that may be stored; 0 for no limit. For operators."`
	RateLimit *int         `json:"rate_limit" is:"min=-1,max=1000000000" doc:"Requests a minute; 0 for no limit, -1 for the server's. For operators."`
}

func (p policy) check() (problems []fault.FieldError) {
	if _, known := op.LoadZone(p.TimeZone); !known {
		problems = append(problems, fault.Field("time_zone", "must name a time zone, such as Europe/Berlin or UTC"))
	}
	if p.Currency != "" && !currency.Valid(p.Currency) {
		problems = append(problems, fault.Field("currency", "must be an ISO 4217 code, such as USD or EUR"))
	}
	return problems
}

func (p policy) applyTo(w *op.Workspace) {
	w.TimeZone, w.Currency = cmp.Or(p.TimeZone, w.TimeZone), cmp.Or(strings.ToUpper(p.Currency), w.Currency)
	if p.Modules != nil {
		w.Modules = slices.DeleteFunc(op.Modules(), func(m op.Module) bool { return !slices.Contains(p.Modules, moduleName(m)) })
	}
	w.MCPAuth, w.Quota = cmp.Or(p.MCPAuth, w.MCPAuth), *cmp.Or(p.Quota, &w.Quota)
	if w.RateLimit = cmp.Or(p.RateLimit, w.RateLimit); w.RateLimit != nil && *w.RateLimit < 0 {
		w.RateLimit = nil
	}
}

type workspaceInput struct {
	bySlug
	policy
}

var slugForm = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)

func (m module) createWorkspace() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "workspaces.create", Route: "POST /v1/admin/workspaces", Status: http.StatusCreated, Access: op.Operators,
		Summary: "Create a workspace that you own, with every module on unless you say otherwise.",
		Example: `{"slug": "acme"}`, Errors: []fault.Code{fault.Conflict},
	}), func(ctx context.Context, tx *handler.Tx, in workspaceInput) (op.Workspace, error) {
		w := op.Workspace{ID: ids.New("ws"), Slug: in.Slug, Modules: op.Modules(), MCPAuth: "any", TimeZone: "UTC", Currency: "USD", CreatedAt: tx.Now}
		problems := in.check()
		if in.applyTo(&w); !slugForm.MatchString(in.Slug) {
			problems = append(problems, fault.Field("slug", "must be lower-case letters, digits and dashes, not starting with a dash"))
		}
		if err := invalid(problems); err != nil {
			return w, err
		}
		made, err := tx.DB.In(w.ID).Affect(ctx, `INSERT INTO workspaces (id, slug, modules, mcp_auth, rate_limit, quota_bytes, time_zone, currency, created_at)
			VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (slug) DO NOTHING`,
			w.Slug, db.JSON(&w.Modules), w.MCPAuth, w.RateLimit, w.Quota, w.TimeZone, w.Currency, w.CreatedAt)
		if err != nil {
			return w, err
		}
		if made == 0 {
			other, err := auth.FindWorkspace(ctx, tx.DB.Handle, in.Slug, "")
			return w, cmp.Or[error](err, fault.Exists(other.ID, "A workspace named '%s' exists already.", in.Slug))
		}
		record(m, tx, handler.Change{Type: "workspace.created", SubjectID: w.ID, Guard: "workspaces.create"}, nil, &w)
		if tx.Caller.AccountID == op.SystemAccount {
			return w, nil
		}
		maker, err := findAccount(ctx, tx.DB.Handle, tx.Caller.AccountID) // whose patterns go with them
		if maker.Role = op.Owner; err != nil {
			return w, err
		}
		return w, saveMember(ctx, tx.DB.In(w.ID), maker)
	})
}

func listWorkspaces() *op.Operation {
	return handler.Query(administrative(op.Spec{
		ID: "workspaces.list", Route: "GET /v1/admin/workspaces", Example: `{}`,
		Summary: "List the workspaces: all of them for an operator, and otherwise your own.",
	}), func(ctx context.Context, r *handler.Request, in handler.Paging) (op.Page[op.Workspace], error) {
		return handler.List(ctx, r.DB, in, handler.Listing[op.Workspace]{
			Select: `SELECT ` + auth.WorkspaceColumns + ` FROM workspaces w WHERE (id = :workspace OR ?)`, Args: []any{r.Caller.IsOperator()},
			Scan: auth.ScanWorkspace, ID: func(w op.Workspace) string { return w.ID },
		})
	})
}

func (m module) updateWorkspace() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "workspaces.update", Route: "PATCH /v1/admin/workspaces/{slug}", Destructive: true,
		Summary: "Change a workspace's modules, time zone, currency, MCP policy, quota or rate limit.",
		Example: `{"slug": "default", "mcp_auth": "any"}`,
	}), func(ctx context.Context, tx *handler.Tx, in workspaceInput) (op.Workspace, error) {
		if (in.Quota != nil || in.RateLimit != nil) && !tx.Caller.IsOperator() {
			return op.Workspace{}, fault.Newf(fault.Forbidden, "Only an operator may set a quota or a rate limit.").
				WithRemediation("Leave out quota and rate_limit, or ask an operator of this instance.")
		}
		if err := invalid(in.check()); err != nil {
			return op.Workspace{}, err
		}
		return m.changeWorkspace(ctx, tx, in.Slug, "workspace.updated", in.applyTo)
	})
}

func (m module) archiveWorkspace() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "workspaces.archive", Route: "POST /v1/admin/workspaces/{slug}/archive", Access: op.Operators, Destructive: true,
		Summary: "Close a workspace to all callers, keeping its data.",
		Example: `{"slug": "acme"}`,
	}), func(ctx context.Context, tx *handler.Tx, in bySlug) (op.Workspace, error) {
		return m.changeWorkspace(ctx, tx, in.Slug, "workspace.archived", func(w *op.Workspace) { w.ArchivedAt = cmp.Or(w.ArchivedAt, tx.Now) })
	})
}

func (m module) restoreWorkspace() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "workspaces.restore", Route: "POST /v1/admin/workspaces/{slug}/restore", Access: op.Operators,
		Summary: "Open an archived workspace again.",
		Example: `{"slug": "acme"}`,
	}), func(ctx context.Context, tx *handler.Tx, in bySlug) (op.Workspace, error) {
		return m.changeWorkspace(ctx, tx, in.Slug, "workspace.restored", func(w *op.Workspace) { w.ArchivedAt = time.Time{} })
	})
}

// changeWorkspace changes the caller's own workspace, or any for an operator.
func (m module) changeWorkspace(ctx context.Context, tx *handler.Tx, slug, event string, change func(*op.Workspace)) (op.Workspace, error) {
	guard := "workspaces.list"
	if slug != tx.Caller.Workspace.Slug {
		if guard = "workspaces.create"; !tx.Caller.IsOperator() { // the event stays in the caller's workspace
			return op.Workspace{}, auth.NoWorkspace(slug)
		}
	}
	before, err := auth.FindWorkspace(ctx, tx.DB.Handle, slug, tx.DB.ForUpdate())
	if err != nil {
		return before, err
	}
	w := before
	change(&w)
	record(m, tx, handler.Change{Type: event, SubjectID: w.ID, Guard: guard}, &before, &w)
	return w, tx.DB.In(w.ID).Exec(ctx, `UPDATE workspaces SET modules = ?, mcp_auth = ?, rate_limit = ?, quota_bytes = ?, time_zone = ?, currency = ?,
		archived_at = ? WHERE id = :workspace`,
		db.JSON(&w.Modules), w.MCPAuth, w.RateLimit, w.Quota, w.TimeZone, w.Currency, w.ArchivedAt)
}
