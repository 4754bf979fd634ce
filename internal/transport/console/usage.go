package console

import (
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/bureauhq/bureau/fault"
)

// A period is a stretch of time to chart, and how many hours each bar holds.
type period struct {
	text, layout string
	hours, step  int
}

var periods = []period{{"24 hours", "15:04", 24, 1}, {"7 days", "2 Jan", 168, 6}, {"30 days", "2 Jan", 720, 24}}

type usage struct {
	Since       time.Time
	ByHour      []tally `json:"by_hour"`
	ByAccount   []tally `json:"by_account"`
	ByOperation []tally `json:"by_operation"`
	ByCode      []tally `json:"by_code"`
}

type tally struct {
	Name          string
	Calls, Errors int64
}

type figure struct{ Label, Value, Note string }

type overview struct {
	Figures  []figure
	Chart    *chart
	Rankings []ranking
	Requests *card
}

func usageArea() area {
	return area{
		routes:  map[string]pageFunc{"GET usage": (*visit).overview},
		entries: []entry{{menu: apiMenu, section: "usage", text: "Overview", path: "usage"}},
	}
}

func (v *visit) overview() *fault.Error {
	p, body := page{Title: "Overview", Section: "usage", Lead: "Calls from programs and agents, and changes made here. The console's own reads are not counted."}, overview{}
	account := v.r.URL.Query().Get("account")
	if account != "" {
		p.Title, p.Lead, p.Up = "Calls by "+account, "", &link{Text: "Overview", Href: v.here("account", "")}
	}
	chosen := periods[0]
	for _, other := range periods {
		if strconv.Itoa(other.hours) == v.r.URL.Query().Get("hours") {
			chosen = other
		}
	}
	var u usage
	if v.try("usage.get", values("hours", strconv.Itoa(chosen.hours), "account", account), &u) {
		for _, other := range periods {
			p.Actions = append(p.Actions, link{Text: other.text, Href: v.here("hours", strconv.Itoa(other.hours)), Current: other == chosen})
		}
		body.Figures, body.Chart = figuresOf(u, chosen), chartOf(u, chosen, v.zone)
		body.Rankings = []ranking{
			rank("Errors by code", u.ByCode, func(code string) string { return Root + "errors#" + url.PathEscape(code) }),
			rank("Calls by account", u.ByAccount, func(name string) string { return v.here("account", name) }),
			rank("Calls by operation", u.ByOperation, func(id string) string { return address("operations", values("query", id)) }),
		}
	}
	storage := figure{"Storage", size(v.who.StorageBytes), "no quota"}
	if v.who.Quota > 0 {
		storage.Note = fmt.Sprintf("%d%% of %s", 100*v.who.StorageBytes/v.who.Quota, size(v.who.Quota))
	}
	body.Figures = append(body.Figures, storage)
	title, which := "Recent failures", values("failed", "true")
	if account != "" {
		title, which = "Its writes, runs and failures", values("account", account)
	}
	if recent, ok := v.cardOf(title, v.Catalog.ByID("requests.list"), address("requests", which), which); ok {
		recent.Table.Empty.Text = "There have been none."
		body.Requests = &recent
	}
	p.Body = body
	return v.show("usage", p)
}

func figuresOf(u usage, over period) []figure {
	var total tally
	for _, hour := range u.ByHour {
		total.Calls, total.Errors = total.Calls+hour.Calls, total.Errors+hour.Errors
	}
	return []figure{
		{"Calls", count(total.Calls), "in " + over.text},
		{"Errors", count(total.Errors), fmt.Sprintf("%.1f%% of calls", 100*float64(total.Errors)/float64(max(total.Calls, 1)))},
		{"Active accounts", count(int64(len(u.ByAccount))), "people and agents"},
	}
}
