package automation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/event"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

const (
	// sweepInterval is how soon a node learns of events that another process has committed.
	sweepInterval = time.Second
	// eventsAtOnce is how many events one transaction turns into runs.
	eventsAtOnce = 100
	// maxQueued is how many runs may wait for a worker. Further events wait in the feed.
	maxQueued = 500
)

// matches reports whether an automation that is on a pattern wants an event. To whoever
// waits for new files, an upload is one too.
func matches(pattern, eventType string) bool {
	return op.Matches(pattern, eventType) || pattern == file.Created && eventType == file.Uploaded
}

// listen sees every transaction's changes, and touches the database only for those
// that a run may be waiting for.
func (m *Module) listen(ctx context.Context, tx *handler.Tx) (err error) {
	wanted, isWanted := (*m.wanted.Load())[tx.DB.Workspace()], false
	for _, c := range tx.Changes {
		isWanted = isWanted || slices.ContainsFunc(wanted, func(pattern string) bool { return matches(pattern, c.Type) })
		switch c.Type {
		case "job.succeeded", "job.failed":
			err = errors.Join(err, m.wakeRun(ctx, tx.DB, tx.Caller.CredentialID))
		case "approval.decided":
			a, failure := supervise.Load(ctx, tx.DB.Handle, c.SubjectID)
			err = errors.Join(err, failure, m.wakeRun(ctx, tx.DB, a.CredentialID))
		case "workspace.updated":
			err = errors.Join(err, m.followTimeZone(ctx, tx.DB.In(c.SubjectID), c))
		}
	}
	if isWanted {
		tx.DB.AfterCommit(m.wakeWatcher)
	}
	return err
}

// wakeRun has the run go on whose credential this is, if it is a run's.
func (m *Module) wakeRun(ctx context.Context, tx *db.Tx, credentialID string) error {
	if run := auth.CauseOf(credentialID); run != "" {
		return m.runs.Wake(ctx, tx, run)
	}
	return nil
}

func (m *Module) wakeWatcher() {
	select {
	case m.newEvents <- struct{}{}:
	default: // the watcher has yet to look
	}
}

// Watch starts runs for the events in every feed until ctx ends. Any number of nodes may
// watch: an automation's position moves in the transaction that starts its runs.
func (m *Module) Watch(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		more, err := m.sweep(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			m.Logger.WarnContext(ctx, "cannot start automations", "error", err)
		}
		if failing = err != nil; more && !failing {
			continue
		}
		select {
		case <-m.newEvents:
		case <-time.After(sweepInterval):
		case <-ctx.Done():
		}
	}
}

// sweep gives each automation that is behind its feed one turn, and reports whether any has more to read.
func (m *Module) sweep(ctx context.Context) (more bool, err error) {
	wanted := map[string][]string{}
	var behind [][2]string
	err = m.DB.Global().Each(ctx, func(row db.Scanner) error {
		var workspace, id, pattern string
		var isBehind bool
		err := row.Scan(&workspace, &id, &pattern, &isBehind)
		if wanted[workspace] = append(wanted[workspace], pattern); isBehind {
			behind = append(behind, [2]string{workspace, id})
		}
		return err
	}, `SELECT workspace_id, id, listens_to, `+audit.Behind("a.workspace_id", "a.position")+` FROM automations a WHERE listens_to IS NOT NULL`)
	if err != nil {
		return false, err
	}
	m.wanted.Store(&wanted)
	for _, a := range behind {
		left, failure := m.catchUp(ctx, a[0], a[1])
		more, err = more || left, errors.Join(err, failure)
	}
	return more, err
}

// catchUp starts the runs for an automation's next events.
func (m *Module) catchUp(ctx context.Context, workspace, id string) (more bool, err error) {
	h := m.DB.Read(workspace)
	var queued int
	a, err := load(ctx, h, id, "")
	if err == nil {
		err = h.Row(ctx, `SELECT count(*) FROM automation_runs WHERE workspace_id = :workspace AND automation_id = ? AND status = 'queued'`, id).Scan(&queued)
	}
	if err != nil || queued >= maxQueued || !a.Enabled {
		return false, err
	}
	head, err := m.Audit.Head(ctx, workspace)
	if err != nil {
		return false, err
	}
	entries, next, err := m.Audit.Read(ctx, audit.Range{Workspace: workspace, After: a.position, Until: head, Types: m.types(ctx, workspace, a.On), Limit: eventsAtOnce})
	var runs []pendingRun
	if errors.Is(err, audit.ErrExpired) {
		lost := fault.Newf(fault.Failed, "Events left the feed before the automation had read them, and started no runs.").WithRemediation("Raise --change-ttl, and run it by hand where that is needed.")
		runs = []pendingRun{{Run: Run{Error: lost}}}
		next, err = m.Audit.Start(ctx, workspace)
	} else if len(entries) > 0 {
		runs, err = m.runsFor(ctx, a, entries)
	}
	if errors.Is(err, auth.ErrPaused) { // its events wait
		return false, nil
	} else if err != nil || len(entries) == 0 && runs == nil && next-a.position < eventsAtOnce*10 {
		return false, err // a few events that it does not want are cheaper to pass again than to note
	}
	return next < head, m.DB.Write(ctx, workspace, func(tx *db.Tx) error {
		moved, err := tx.Affect(ctx, `UPDATE automations SET position = ? WHERE workspace_id = :workspace AND id = ? AND position = ? AND updated_at = ?`, next, id, a.position, a.UpdatedAt)
		for i := 0; moved > 0 && err == nil && i < len(runs); i++ {
			run := runs[i].Run
			err = m.start(ctx, tx, a, &run, runs[i].credentialID)
		}
		return err
	})
}

// types returns those of the events that a pattern wants.
func (m *Module) types(ctx context.Context, workspace, pattern string) []string {
	noun, _, _ := strings.Cut(pattern, ".")
	types := []string{pattern}
	if pattern == file.Created {
		return append(types, file.Uploaded)
	} else if !strings.HasSuffix(pattern, "*") {
		return types
	}
	catalog, err := m.Catalogs.Latest(ctx, workspace)
	if err != nil {
		return nil // all of them, among which choose decides
	}
	subject, _ := event.SubjectOf(catalog, pattern)
	for _, verb := range subject.Verbs {
		types = append(types, noun+"."+verb)
	}
	return types
}

// pendingRun is a run that is yet to start, with the credential whose change caused it.
type pendingRun struct {
	Run
	credentialID string
}

// runsFor returns a run for each event that an automation may hear of and that meets its
// condition. Where it has lost a right, or the condition cannot be told, the run has failed.
func (m *Module) runsFor(ctx context.Context, a stored, entries []audit.Entry) (runs []pendingRun, _ error) {
	var wanted *expression.Expression
	r, refusal := m.request(ctx, a, "")
	if refusal == nil {
		wanted, refusal = condition(newCompiler(ctx, r, a.On).env(), "if", a.If)
		refusal = cmp.Or(permitEvent(r, a.On), refusal)
	}
	if errors.Is(refusal, fault.ModuleNotEnabled) {
		return nil, nil
	}
	for _, e := range entries {
		holds, err := matches(a.On, e.Type), refusal
		if holds && err == nil {
			holds = maySee(r, e)
		}
		if holds && err == nil && wanted != nil {
			holds, err = wanted.Holds(schema.Marshal(values{Before: e.Before, After: e.After}))
		}
		if failure := fault.From(err); err != nil && (failure.Retryable || ctx.Err() != nil || errors.Is(err, auth.ErrPaused)) {
			return nil, err
		} else if holds || err != nil {
			runs = append(runs, pendingRun{Run{Event: e.Type, eventID: e.EventID, SubjectID: e.SubjectID, Error: failure}, e.CredentialID})
		}
	}
	return runs, nil
}

// maySee reports whether an automation may be told of a change.
func maySee(r *handler.Request, e audit.Entry) bool {
	subject, _ := event.SubjectOf(r.Catalog, e.Type)
	owner := e.AccountID
	if subject.Personal {
		owner = cmp.Or(gjson.GetBytes(e.After, "account_id").Str, gjson.GetBytes(e.Before, "account_id").Str, owner)
	}
	return (!subject.Personal || r.Caller.Reads(owner)) && r.Sees(e.Guard, owner)
}
