package console

import (
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/op"
)

// timelineKind is the kind whose records a timeline shows in full.
const timelineKind = "activity"

// A timeline is a page of what happened to a record.
type timeline struct {
	Entries     []happening
	Links       []link
	First, Next string
}

// A happening is one entry of a timeline.
type happening struct {
	Icon, Title, Href, Note string
	Kind, By, At            *cell
	Changes                 []difference
	// event, record and request are set for a change.
	event, record, request string
}

func (v *visit) timeline(id string, hasRelated bool) *timeline {
	if !v.may("activity.timeline") {
		return nil
	}
	var moments []struct {
		At             time.Time
		AccountID      string `json:"account_id"`
		RecordID       string `json:"record_id"`
		Activity, Task object
		File           *op.FileInfo
		Change         *struct {
			Type          string
			RequestID     string `json:"request_id"`
			Before, After object
		}
	}
	result := v.read("activity.timeline", values("record_id", id, "limit", "20", "related", v.r.URL.Query().Get("related"), "cursor", v.r.URL.Query().Get("cursor")), &moments)
	if result.Err != nil {
		v.failures = append(v.failures, result.Err)
		return nil
	}
	var pages table
	v.paginate(&pages, result)
	t := &timeline{First: pages.First, Next: pages.Next}
	if related := v.r.URL.Query().Has("related"); related || hasRelated {
		t.Links = []link{{Text: "With related records", Href: v.here("related", map[bool]string{false: "true"}[related], "cursor", ""), Current: related}}
	}
	for _, add := range []link{{Text: "Add task", Href: "tasks.create"}, {Text: "Log activity", Href: "activity.create"}} {
		if v.may(add.Href) {
			t.Links = append(t.Links, v.dialog(add.Text, add.Href, "record_id", id))
		}
	}
	for _, m := range moments {
		e := happening{At: v.moment(m.At), By: v.idCell(m.AccountID)}
		switch {
		case m.Change != nil:
			e.event, e.record, e.request = m.Change.Type, m.RecordID, m.Change.RequestID
			_, what, _ := strings.Cut(m.Change.Type, ".")
			if e.Icon, e.Title = "audit", label(what); m.AccountID == v.who.AccountID || v.may("audit.list") {
				e.Href = v.pageOf(m.Change.RequestID)
			}
			if strings.HasPrefix(m.Change.Type, "mail.") {
				e.Icon, e.Title, e.Note = "mail", "Mail "+what+": "+m.Change.After.text("subject"), m.Change.After.text("problem")
				e.Href = v.pageOf(m.Change.After.text("id"))
			}
			if about := v.groups.owning(m.RecordID); about.isKind() && m.Change.Before != nil {
				e.Changes = v.differences(v.recordFields(about), m.Change.Before, m.Change.After)
			}
		case m.Task != nil:
			e.Icon, e.Title, e.Href, e.Kind = "tasks", m.Task.text("title"), v.pageOf(m.Task.text("id")), badge(m.Task.text("status"))
		case m.File != nil:
			e.Icon, e.Title, e.Href, e.Kind = "files", m.File.Name, v.pageOf(m.File.ID), badge("attached")
		default:
			e.Icon, e.Title, e.Href = "tickets", m.Activity.text("subject"), v.pageOf(m.Activity.text("id"))
			e.Kind, e.Note = badge(m.Activity.text("type")), m.Activity.text("notes")
		}
		if m.RecordID != id {
			e.Kind = v.idCell(m.RecordID)
		}
		t.Entries = append(t.Entries, e)
	}
	all := slices.Clone(t.Entries)
	t.Entries = slices.DeleteFunc(t.Entries, func(e happening) bool { return slices.ContainsFunc(all, e.isToldBy) })
	return t
}

// isToldBy reports whether an update is the same change as a more telling event, such as invoice.issued.
func (e happening) isToldBy(other happening) bool {
	sameFields := slices.EqualFunc(e.Changes, other.Changes, func(a, b difference) bool { return a.Label == b.Label })
	return strings.HasSuffix(e.event, ".updated") && other.event != e.event && other.record == e.record && other.request == e.request && sameFields
}
