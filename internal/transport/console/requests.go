package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

func requestsArea() area {
	return area{
		routes:  map[string]pageFunc{"GET requests": (*visit).requests, "GET requests/{id}": (*visit).trace},
		entries: []entry{{menu: apiMenu, section: "requests"}, {menu: apiMenu, section: "audit"}},
		columns: map[string][]string{
			"requests.list": {"operation", "status", "error", "account", "interface", "duration_ms", "created_at"},
			"audit.list":    {"type", "subject_id", "account_id", "operation", "created_at"},
		},
		rows: map[string]rowHook{
			"audit.list": func(v *visit, r *row, event object) { r.Cells[0].Href = v.pageOf(event.text("request_id")) },
			"requests.list": func(_ *visit, r *row, request object) {
				r.Cells[0].Kind, r.Cells[0].Text = "code", cmp.Or(request.text("operation"), request.text("name"))
			},
		},
		forms: map[string]formHook{"requests.undo": func(_ *visit, d *draft) {
			d.next = func(result op.Result) string {
				if j := as[op.JobState](result.Data); j.Status == op.Succeeded {
					return address("requests/"+j.RequestID, nil)
				}
				return ""
			}
		}},
	}
}

func (v *visit) requests() *fault.Error {
	if id := strings.TrimSpace(v.r.URL.Query().Get("id")); id != "" {
		return v.redirect(address("requests/"+id, nil))
	}
	return v.list(v.Catalog.ByID("requests.list"), page{Title: "Requests", Section: "requests"}, listing{Trace: true})
}

// A trace is the body of a request's page.
type trace struct {
	ID      string
	Facts   []fact
	Error   *fault.Error
	Cause   string
	Changes []change
	// NoUndo says why changes to records cannot be undone.
	NoUndo string
	// All leads to the audit log, when there may be more changes than these.
	All string
	Job []fact
	Log string
}

type change struct {
	Type        string
	Subject     *cell
	Redacted    bool
	Differences []difference
}

type auditEvent struct {
	Type          string
	SubjectID     string `json:"subject_id"`
	Before, After object
	Redacted      bool
}

// tracedChanges is the most changes that requests.get returns.
const tracedChanges = 100

func (v *visit) trace() *fault.Error {
	var found struct {
		ID, Operation, Name, Cause string
		AccountID                  string `json:"account_id"`
		Status                     int
		Error                      *fault.Error
		Job                        object
		Log                        json.RawMessage
		Events                     []auditEvent `json:"audit_events"`
	}
	result := v.read("requests.get", values("id", v.r.PathValue("id")), &found)
	if result.Err != nil {
		return result.Err
	}
	shape := v.Catalog.ByID("requests.get").Output
	body := trace{
		ID: found.ID, Error: found.Error, Cause: found.Cause, Log: indent(found.Log),
		Facts: v.facts(shape.Fields, as[object](result.Data), "status", "account_id", "error", "cause", "audit_events", "job", "job_id", "log"),
		Job:   v.facts(schema.For[op.JobState]().Fields, found.Job, "progress", "params", "result", "request_id"),
	}
	p := page{
		Title: cmp.Or(found.Operation, found.Name), Badge: statusBadge(found.Status),
		Section: "requests", Up: &link{Text: "Requests", Href: Root + "requests"},
	}
	for _, e := range found.Events {
		var fields []*schema.Field
		if g := v.groups.owning(e.SubjectID); g.isKind() {
			fields = v.recordFields(g)
		} else if g != nil && g.get != nil {
			fields = g.get.Output.Fields
		}
		body.Changes = append(body.Changes, change{e.Type, v.idCell(e.SubjectID), e.Redacted, v.differences(fields, e.Before, e.After)})
	}
	if to := v.pageOf(found.Job.text("id")); to != "" {
		p.Actions = []link{{Text: "Open its job", Href: to}}
	}
	if v.may("requests.undo") && (found.AccountID == v.who.AccountID || v.who.Role.IsAdmin()) {
		var possible bool
		if possible, body.NoUndo = v.undoable(found.Events); possible {
			p.Actions = append(p.Actions, link{Text: "Undo", Href: doAddress("requests.undo", "id", found.ID), Style: "primary", Dialog: true})
		}
	}
	if len(found.Events) >= tracedChanges && v.may("audit.list") {
		body.All = address("audit", values("request_id", found.ID))
	}
	p.Body = body
	return v.show("trace", p)
}

// undoVerbs are the rights that it takes to reverse each change to a record.
var undoVerbs = map[string]string{"created": "delete", "updated": "update", "deleted": "restore", "restored": "delete", "purged": "purge"}

// undoable compares the records that a request changed with how it left them. It
// foresees what an undo would say, which only trying it would otherwise tell.
func (v *visit) undoable(events []auditEvent) (possible bool, whyNot string) {
	spans, ids := map[string]*auditEvent{}, map[*group][]string{}
	for _, e := range events {
		g := v.groups.owning(e.SubjectID)
		_, what, _ := strings.Cut(e.Type, ".")
		if !g.isKind() || undoVerbs[what] == "" {
			continue
		}
		if e.Redacted || g.has(undoVerbs[what]) && !v.may(g.Name+"."+undoVerbs[what]) || !v.may(g.Name+".create") && !v.may(g.Name+".update") {
			return false, ""
		}
		if spans[e.SubjectID] == nil {
			spans[e.SubjectID], ids[g] = &e, append(ids[g], e.SubjectID)
		}
		spans[e.SubjectID].After = e.After
	}
	for g, ids := range ids {
		stored := v.fetch(g, ids)
		for _, id := range ids {
			switch span, now := spans[id], withID(stored, id); {
			case now == nil || span.After == nil:
				return false, "This cannot be undone: a record that it changed has been purged."
			case sameState(span.After, now):
				possible = true
			case span.Before == nil && now.has("deleted_at") || span.Before != nil && sameState(span.Before, now):
				whyNot = "This has been undone already."
			default:
				return false, "This cannot be undone: '" + v.titleOf(g, now) + "' has been changed since. Undo the later change first."
			}
		}
	}
	if possible {
		return true, ""
	}
	return false, whyNot
}

// sameState reports whether a record holds the values that it once did, and is as live or deleted.
func sameState(once, now object) bool {
	return once.has("deleted_at") == now.has("deleted_at") && !slices.ContainsFunc(membersOf(nil, once, now), func(f *schema.Field) bool {
		return f.Name != "deleted_at" && !slices.Contains(bookkeeping, f.Name) && !sameValue(once, now, f.Name)
	})
}
