package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func approvalsArea() area {
	return area{
		routes: map[string]pageFunc{"GET approvals": (*visit).inbox, "GET approvals/{id}": (*visit).approval, "POST approvals": (*visit).decide},
		entries: []entry{{menu: topMenu, section: "approvals", count: func(v *visit) int64 {
			var waiting struct{ Pending int64 }
			v.try("approvals.count", nil, &waiting)
			return waiting.Pending
		}, shown: func(v *visit) bool { return v.who.Role != op.ReadOnly }}},
	}
}

// An approval is a call that was held back, as the inbox shows it.
type approval struct {
	ID, Status, Operation, Why, Reason string
	AccountID                          string    `json:"account_id"`
	RequestID                          string    `json:"request_id"`
	CreatedAt                          time.Time `json:"created_at"`
	Arguments                          object
	Counts                             map[string]int
	Error                              *fault.Error
	Changes                            []struct {
		Type, ID      string
		Before, After object
	}

	Title          string `json:"-"`
	By, At, Badge  *cell  `json:"-"`
	Summary, Trace string `json:"-"`
	Cards          []card `json:"-"`
}

type inbox struct {
	Approvals []approval
	Pages     table
	Action    string
}

func (v *visit) inbox() *fault.Error { return v.showInbox(nil) }

func (v *visit) showInbox(failed *fault.Error) *fault.Error {
	query := v.r.URL.Query()
	status := cmp.Or(query.Get("status"), "pending")
	body := inbox{Action: address("approvals", v.pinned(nil))}
	result := v.read("approvals.list", values("status", status, "limit", "20", "cursor", query.Get("cursor")), &body.Approvals)
	if result.Err != nil {
		return result.Err
	}
	v.paginate(&body.Pages, result)
	p := page{Title: "Approvals", Lead: "What agents may do only when a person agrees.", Section: "approvals", Failed: failed}
	for _, s := range []string{"pending", "approved", "rejected", "failed", "expired"} {
		p.Tabs = append(p.Tabs, link{Text: label(s), Href: address("approvals", values("status", s)), Current: s == status})
	}
	for i := range body.Approvals {
		v.describeApproval(&body.Approvals[i])
	}
	p.Body = body
	return v.show("approvals", p)
}

func (v *visit) approval() *fault.Error {
	var a approval
	if failure := v.read("approvals.get", values("id", v.r.PathValue("id")), &a).Err; failure != nil {
		return failure
	}
	v.describeApproval(&a)
	return v.show("approvals", page{
		Title: "Approval", Section: "approvals", Up: &link{Text: "Approvals", Href: Root + "approvals"},
		Body: inbox{Approvals: []approval{a}, Action: address("approvals", v.pinned(nil))},
	})
}

func (v *visit) describeApproval(a *approval) {
	a.Title, a.By, a.At, a.Badge, a.Trace = v.jobTitle(a.Operation), v.idCell(a.AccountID), v.moment(a.CreatedAt), badge(a.Status), v.pageOf(a.RequestID)
	var counts []string
	all := 0
	for _, change := range slices.Sorted(maps.Keys(a.Counts)) {
		counts, all = append(counts, fmt.Sprintf("%s × %s", count(int64(a.Counts[change])), changeText(change))), all+a.Counts[change]
	}
	if a.Summary = strings.Join(counts, ", "); len(a.Changes) < all && len(a.Changes) > 0 {
		a.Summary += fmt.Sprintf(". The first %d are shown", len(a.Changes))
	}
	for _, change := range a.Changes {
		c := card{Title: control.Capitalize(changeText(change.Type))}
		state := change.After
		if state == nil || state.has("deleted_at") {
			state = change.Before
		}
		var fields []*schema.Field
		switch g := v.groups.owning(state.text("id")); {
		case g.isKind():
			c.Title, fields = c.Title+": "+v.titleOf(g, state), v.recordFields(g)
			v.nameUnsaved(g, state)
		case g != nil && g.get != nil && g.list != nil:
			fields = g.get.Output.Fields
			v.nameUnsaved(g, state)
		}
		if change.Before != nil && change.After != nil && !change.After.has("deleted_at") {
			c.Differences = v.differences(fields, change.Before, change.After)
		} else {
			c.Facts = v.facts(fields, state, bookkeeping...)
		}
		a.Cards = append(a.Cards, c)
	}
	if o := v.Catalog.ByID(a.Operation); o != nil && len(a.Changes) == 0 {
		a.Cards = []card{{Title: "What it sent", Facts: v.facts(o.Input.Fields, a.Arguments)}}
	}
}

// nameUnsaved lets other cards name an item that may not exist until the call is approved.
func (v *visit) nameUnsaved(g *group, item object) {
	if v.unsaved == nil {
		v.unsaved = map[string]name{}
	}
	v.unsaved[item.text("id")] = name{text: v.titleOf(g, item), missing: true}
}

// changeText words the type of a change: time entry deleted.
func changeText(eventType string) string {
	return strings.NewReplacer(".", " ", "_", " ").Replace(eventType)
}

// decide approves or rejects each approval that a form names. It stops at the first
// that it may not, and says of those that could no longer be made.
func (v *visit) decide() *fault.Error {
	sent, failure := v.receive()
	if failure != nil {
		return failure
	}
	id, text := "approvals.reject", values("reason", sent.Get("reason"))
	if sent.Get("decision") == "approve" {
		id, text = "approvals.approve", url.Values{}
	}
	var warnings []string
	for _, approval := range sent["id"] {
		result := v.invoke(op.Call{Operation: id, Text: changed(text, "id", approval), IdempotencyKey: sent.Get(keyParam) + "/" + id + "/" + approval})
		if result.Err != nil {
			v.failures = append(v.failures, result.Err)
			return v.showInbox(result.Err)
		}
		warnings = append(warnings, result.Warnings...)
	}
	if warnings != nil {
		return v.showWarnings(v.Catalog.ByID(id), warnings, Root+"approvals")
	} else if sent.Has("id") {
		v.leaveNotice(id, "", len(sent["id"]))
	}
	return v.redirect(Root + "approvals")
}
