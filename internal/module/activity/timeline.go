package activity

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

type timelineInput struct {
	RecordID string `json:"record_id" is:"required,max=100" doc:"A record of any kind."`
	Related  bool   `json:"related" doc:"Include the records that refer to it, such as a company's contacts and deals."`
	handler.Paging
}

// A Moment is one entry of a timeline. Its type names the member that is set.
type Moment struct {
	ID        string          `json:"id"`
	Type      string          `json:"type" is:"enum=activity|change|file|task"`
	RecordID  string          `json:"record_id" doc:"The record that it is about."`
	Summary   string          `json:"summary" doc:"What happened, in a line for people."`
	At        time.Time       `json:"at"`
	AccountID string          `json:"account_id"`
	Activity  json.RawMessage `json:"activity,omitempty" doc:"As activity.get returns it."`
	Task      json.RawMessage `json:"task,omitempty" doc:"As tasks.get returns it."`
	Change    *Edit           `json:"change,omitempty"`
	File      *op.FileInfo    `json:"file,omitempty"`
}

// An Edit is one change to a record.
type Edit struct {
	Type      string      `json:"type" doc:"Such as contact.updated."`
	Operation string      `json:"operation"`
	RequestID string      `json:"request_id" doc:"What requests.undo takes."`
	Before    schema.Args `json:"before,omitempty" doc:"The fields that changed, as they were."`
	After     schema.Args `json:"after,omitempty" doc:"The fields that changed, as they became."`
}

// Operations returns what the module does beyond the engine's own operations.
func Operations() []*op.Operation {
	return []*op.Operation{handler.Query(op.Spec{
		ID: "activity.timeline", Summary: "Show a record's activity, tasks, changes and files together, newest first.",
		Route: "GET /v1/records/{record_id}/timeline", Scope: op.Activity.Read(), Everyday: true,
		Example: `{"record_id":"con_01jf3m8x5e9v7q2r4t6y8b0c1d"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in timelineInput) (op.Page[Moment], error) {
		t := timeline{r: r, in: in, beforeTime: math.MaxInt64}
		if err := t.findSubjects(ctx); err != nil {
			return op.Page[Moment]{}, err
		}
		return t.page(ctx)
	})}
}

// A timeline merges the moments before a place from several tables.
type timeline struct {
	r  *handler.Request
	in timelineInput
	// subjects are the ids of the records whose moments count.
	subjects []string

	beforeTime int64
	beforeID   string
}

// maxRelated is how many records of one relation a timeline takes in.
const maxRelated = 1000

// findSubjects finds the record, those that have become it, and if they are wanted
// the others that refer to it.
func (t *timeline) findSubjects(ctx context.Context) error {
	e := record.Of(t.r)
	if k := e.KindOf(t.in.RecordID); k != nil {
		if err := t.r.Permit(k.Op("get")); err != nil {
			return err
		}
	}
	subject, err := e.Find(ctx, t.r.DB, t.in.RecordID)
	if err != nil {
		return err
	}
	t.subjects = []string{subject.ID()}
	for _, from := range subject.Kind.Referrers() {
		if k := e.Kind(from.Kind); !from.AnyKind && (from.Becomes || t.in.Related) && t.r.May(k.Op("get")) {
			ids, err := k.Referring(ctx, t.r.DB, from.Field, subject.ID(), maxRelated+1)
			if err != nil {
				return err
			} else if len(ids) > maxRelated {
				t.r.Warnf("Only the newest %d of its %s are included.", maxRelated, k.Name)
			}
			t.subjects = append(t.subjects, ids[:min(len(ids), maxRelated)]...)
		}
	}
	return nil
}

func (t timeline) page(ctx context.Context) (page op.Page[Moment], err error) {
	const list = "timeline"
	if t.in.Cursor != "" {
		c, err := op.ParseCursor(t.in.Cursor, list)
		if err != nil {
			return page, err
		}
		if t.beforeID = c.ID; json.Unmarshal(c.Key, &t.beforeTime) != nil {
			return page, op.DamagedCursor()
		}
	}
	for _, source := range []func(context.Context) ([]Moment, error){t.activity, t.tasks, t.changes, t.files} {
		moments, err := source(ctx)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, moments...)
	}
	slices.SortFunc(page.Items, func(a, b Moment) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.ID, a.ID)) })
	if len(page.Items) > t.in.Limit {
		last := page.Items[t.in.Limit-1]
		page.Items = page.Items[:t.in.Limit]
		page.NextCursor = op.Cursor{List: list, Key: schema.Marshal(last.At.UnixMilli()), ID: last.ID}.String()
	}
	return page, nil
}

// moments pages through a query whose one argument is the list of subjects, and
// whose columns are id, at, account_id and record_id, and then those that more scans.
func (t timeline) moments(ctx context.Context, typ, query string, more func(*Moment) []any) ([]Moment, error) {
	return db.All(ctx, t.r.DB, func(row db.Scanner) (Moment, error) {
		m := Moment{Type: typ}
		err := row.Scan(append([]any{&m.ID, &m.At, db.Null(&m.AccountID), &m.RecordID}, more(&m)...)...)
		return m, err
	}, `SELECT * FROM (`+query+`) moments WHERE (at, id) < (?, ?) ORDER BY at DESC, id DESC LIMIT ?`,
		db.JSON(&t.subjects), t.beforeTime, t.beforeID, t.in.Limit+1)
}

func (t timeline) activity(ctx context.Context) ([]Moment, error) {
	return t.records(ctx, "activity", `occurred_at AS at, account_id`, func(m *Moment) *json.RawMessage { return &m.Activity })
}

// tasks places each at its making, and names its assignee.
func (t timeline) tasks(ctx context.Context) ([]Moment, error) {
	return t.records(ctx, "task", `created_at AS at, assignee_id`, func(m *Moment) *json.RawMessage { return &m.Task })
}

// records returns the moments that are records of a built-in kind with a record_id.
func (t timeline) records(ctx context.Context, noun, columns string, member func(*Moment) *json.RawMessage) ([]Moment, error) {
	k := record.Of(t.r).KindCalled(noun)
	if !t.r.May(k.Op("get")) {
		return nil, nil
	}
	moments, err := t.moments(ctx, noun, `SELECT id, `+columns+`, record_id FROM `+k.Name+`
		WHERE workspace_id || '' = :workspace AND record_id `+t.r.DB.InList()+` AND deleted_at IS NULL`, func(*Moment) []any { return nil })
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(moments))
	for i, m := range moments {
		ids[i] = m.ID
	}
	entries, err := k.Several(ctx, t.r.DB, ids)
	for _, entry := range entries {
		m := &moments[slices.Index(ids, entry.ID())]
		*member(m), m.Summary = entry.JSON(), entry.Name()
	}
	return moments, err
}

func (t timeline) changes(ctx context.Context) ([]Moment, error) {
	guards := map[*Edit]*string{}
	moments, err := t.moments(ctx, "change", `SELECT id, created_at AS at, account_id, subject_id, type, operation, guard, before_state, after_state
		FROM audit_events WHERE workspace_id || '' = :workspace AND subject_id `+t.r.DB.InList(), func(m *Moment) []any {
		m.Change = new(Edit)
		guards[m.Change] = new(string)
		return []any{&m.Change.Type, &m.Change.Operation, db.Null(guards[m.Change]), db.JSON(&m.Change.Before), db.JSON(&m.Change.After)}
	})
	for i, m := range moments {
		if m.Change.RequestID = audit.RequestOf(m.ID); !t.r.Sees(*guards[m.Change], m.AccountID) {
			m.Change.Before, m.Change.After = nil, nil
		}
		m.Change.trim()
		for _, fields := range []schema.Args{m.Change.Before, m.Change.After} {
			for name, value := range fields {
				err = errors.Join(err, audit.Expand(ctx, t.r.DB, m.RecordID, &value))
				fields[name] = value
			}
		}
		moments[i].Summary = m.Change.summary()
	}
	return moments, err
}

// trim leaves only the fields that the change set or altered.
func (e *Edit) trim() {
	for name, after := range e.After {
		before, had := e.Before[name]
		unset := !had && slices.Contains([]string{"null", "[]", "{}"}, string(after))
		if unset || bytes.Equal(before, after) || name == "created_at" || name == "updated_at" {
			delete(e.Before, name)
			delete(e.After, name)
		}
	}
}

// summary is the change's type, with the fields of an update.
func (e *Edit) summary() string {
	fields := slices.DeleteFunc(slices.Sorted(maps.Keys(e.Before)), func(name string) bool { return name == "version" || name == "deleted_at" })
	if strings.HasPrefix(e.Type, "mail.") && e.After != nil {
		return e.Type + ": " + gjson.ParseBytes(e.After["subject"]).Str
	} else if len(fields) == 0 {
		return e.Type
	}
	return e.Type + ": " + strings.Join(fields, ", ")
}

func (t timeline) files(ctx context.Context) ([]Moment, error) {
	if !file.ReadsShared(t.r) {
		return nil, nil
	}
	moments, err := t.moments(ctx, "file", `SELECT f.id, a.created_at AS at, a.account_id, a.record_id, a.file_id, name, mime, size, sha256, f.created_at
		FROM attachments a JOIN files f ON f.id = a.file_id WHERE a.workspace_id = :workspace AND record_id `+t.r.DB.InList(), func(m *Moment) []any {
		m.File = new(op.FileInfo)
		return []any{&m.File.ID, &m.File.Name, &m.File.MIME, &m.File.Size, &m.File.SHA256, &m.File.CreatedAt}
	})
	for i, m := range moments {
		moments[i].Summary = m.File.Name
	}
	return moments, err
}
