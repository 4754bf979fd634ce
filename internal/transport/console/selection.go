package console

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// The address of a kind's page holds all of its state, so that it can be shared,
// bookmarked or saved as a view.
var (
	// selectionParams say which records it shows.
	selectionParams = []string{"query", "filter", "expression", "mine", "due", "deleted"}
	// layoutParams say how.
	layoutParams = []string{"sort", "columns", "by", "group_by", "then_by", "measure"}
)

// pageState returns a query without its place in the list, or a form that is half filled in.
func pageState(query url.Values) url.Values {
	return only(query, slices.Concat(selectionParams, layoutParams, []string{"view", "limit"})...)
}

// selected returns the arguments of a kind's list that an address stands for.
func (v *visit) selected(g *group, query url.Values) url.Values {
	text := changed(only(query, "query", "filter", "deleted", "sort"), "where", query.Get("expression"))
	if !g.isKind() {
		return text
	}
	if f := v.ownerField(g); f != nil && query.Get("mine") == "true" {
		text.Add("filter", f.Name+":eq:"+v.who.AccountID)
	}
	if f := v.dueField(g); f != nil && query.Get("due") != "" {
		text["filter"] = slices.Concat(text["filter"], v.dueFilters(f, query.Get("due"), time.Now()), v.unfinished(g))
	}
	return text
}

// ownerField returns the field that says whose a record is, or nil.
func (v *visit) ownerField(g *group) *schema.Field {
	return v.firstField(g, func(f *schema.Field) bool { return f.RefersTo == schema.Accounts })
}

// dueField returns the field that says when a record is due, or nil.
func (v *visit) dueField(g *group) *schema.Field {
	return v.firstField(g, func(f *schema.Field) bool {
		return isDay(f) && (f.Name == "close_date" || strings.Contains(f.Name, "due") || strings.Contains(f.Name, "deadline"))
	})
}

func isDay(f *schema.Field) bool { return f.Format == schema.Date || f.Format == schema.DateTime }

func (v *visit) firstField(g *group, match func(*schema.Field) bool) *schema.Field {
	fields := v.recordFields(g)
	if i := slices.IndexFunc(fields, match); i >= 0 {
		return fields[i]
	}
	return nil
}

// dueFilters selects what is overdue, or else what is due from Monday to Sunday of this week.
func (v *visit) dueFilters(f *schema.Field, when string, now time.Time) []string {
	now = now.In(v.zone)
	bound := func(comparison string, days int) string {
		day := control.StartOfDay(time.Date(now.Year(), now.Month(), now.Day()+days, 12, 0, 0, 0, v.zone))
		if f.Format == schema.Date {
			return f.Name + ":" + comparison + ":" + day.Format(time.DateOnly)
		}
		return f.Name + ":" + comparison + ":" + day.UTC().Format(time.RFC3339)
	}
	if when == "overdue" {
		return []string{bound("lt", 0)}
	}
	monday := -(int(now.Weekday()) + 6) % 7
	return []string{bound("gte", monday), bound("lt", monday+7)}
}

// finished are the statuses and stages in which nothing is due any longer.
var finished = []string{"done", "cancelled", "won", "lost", "resolved", "closed", "paid", "void", "credited"}

// unfinished returns the filters that leave out a kind's finished records.
func (v *visit) unfinished(g *group) (filters []string) {
	if !g.isOwn() && g.get.Output.Lookup("closed_at") != nil { // whatever the workspace calls its stages
		return []string{"closed_at:empty:true"}
	}
	f := v.firstField(g, func(f *schema.Field) bool { return f.Name == "status" || f.Name == "stage" || f.Name == "state" })
	if f == nil {
		return nil
	}
	for _, choice := range f.Enum {
		if slices.Contains(finished, strings.ToLower(choice)) {
			filters = append(filters, f.Name+":ne:"+choice)
		}
	}
	return filters
}

// toggles lead to the page with each filter that takes one click turned on, or off again.
func (v *visit) toggles(g *group, query url.Values) (links []link) {
	toggle := func(text, name, value string) {
		on := query.Get(name) == value
		if on {
			value = ""
		}
		links = append(links, link{Text: text, Href: v.withQuery(changed(pageState(query), name, value)), Current: on})
	}
	if v.ownerField(g) != nil {
		toggle("Mine", "mine", "true")
	}
	if v.dueField(g) != nil {
		toggle("Due this week", "due", "week")
		toggle("Overdue", "due", "overdue")
	}
	return links
}
