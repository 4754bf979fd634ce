package console

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A cell is one value, ready to be shown. A nil cell is a blank one.
type cell struct {
	// Kind is text, muted, long, code, json, number, badge, time, facts, table, list,
	// phrase (a list in one line) or folded.
	Kind       string
	Text, Href string
	// Detail is the whole of what Text abridges.
	Detail string
	// Tone is a colour: good, bad, warn, busy or none.
	Tone  string
	Items []*cell
	Facts []fact
	Table *table
	// Phone is the number that a tap dials.
	Phone string
	// Image is the address of a thumbnail, and Icon names what stands in for one.
	Image, Icon string
}

var tones = map[string]string{
	"approved": "good", "paid": "good", "published": "good", "sent": "good", "accepted": "good", "rejected": "bad", "paused": "warn", "waiting": "warn",
	"succeeded": "good", "done": "good", "resolved": "good", "won": "good", "qualified": "good", "converted": "good",
	"failed": "bad", "urgent": "bad", "lost": "bad", "deleted": "bad", "expired": "bad", "revoked": "bad", "high": "warn", "pending": "warn",
	"running": "busy", "queued": "busy", "open": "busy", "in_progress": "busy", "working": "busy", "new": "busy", "active": "busy",
}

func textCell(text string) *cell { return &cell{Kind: "text", Text: text} }

func badge(text string) *cell {
	return &cell{Kind: "badge", Text: control.ChoiceLabel(text), Tone: tones[text]}
}

// cellOf presents the member f of an object. It returns nil if that has no value.
func (v *visit) cellOf(f *schema.Field, in object) *cell {
	data := in.at(f.Name)
	switch text := control.TextOf(data); {
	case control.Empty(data):
		return nil
	case f.Name == "request_id" && in.has("account_id") && in.text("account_id") != v.who.AccountID && !v.may("audit.list"):
		return nil // it is not the visitor's to trace
	case f.Format == schema.Money && data[0] != '[' || (f.Type == schema.Any || f.Type == schema.Integer) && strings.HasSuffix(f.Name, "_cents") && !strings.HasPrefix(f.Name, customPrefix):
		return &cell{Kind: "number", Text: control.Money(as[int64](data), cmp.Or(in.text("currency"), v.currency))}
	case strings.HasPrefix(f.Name, "due_") && isDay(f):
		return v.dueCell(f, in)
	case f.Format == schema.DateTime && (f.Name == "created_at" || f.Name == "updated_at"):
		return v.moment(as[time.Time](data))
	case data[0] == '[' && f.Items != nil && f.Items.Fields != nil && v.groups.owning(in.text("id")).isKind():
		return v.linesCell(f, in)
	case strings.HasPrefix(f.Name, customPrefix) || v.groups.owning(in.text("id")).isKind():
		return v.valueCell(f, data) // the names of a record's fields say nothing of their units
	case strings.HasSuffix(f.Name, "_ms") && f.Type != schema.Any:
		return &cell{Kind: "number", Text: humanize.CommafWithDigits(as[float64](data), 1) + " ms"}
	case f.Name == "quota" && text == "0":
		return &cell{Kind: "number", Text: "No limit"}
	case as[int64](data) != 0 && (f.Format == schema.Bytes || f.Name == "size" || f.Name == "quota" || strings.HasSuffix(f.Name, "bytes")):
		return &cell{Kind: "number", Text: size(as[int64](data))}
	case (f.Name == "status" || f.Name == "http_status") && f.Type == schema.Integer:
		return statusBadge(as[int](data))
	case f.Name == "error" && f.Type == schema.Object:
		return &cell{Kind: "code", Text: as[object](data).text("code"), Detail: as[object](data).text("message"), Tone: "bad"}
	case f.Name == "role":
		return badge(text)
	case slices.Contains([]string{"operation", "tool", "sha256", "hint"}, f.Name):
		return &cell{Kind: "code", Text: text}
	}
	return v.valueCell(f, data)
}

// dueCell marks a day that has passed while its record is unfinished.
func (v *visit) dueCell(f *schema.Field, in object) *cell {
	c := v.valueCell(f, in.at(f.Name))
	if day, _, _ := strings.Cut(c.Detail, "T"); day < time.Now().In(v.zone).Format(time.DateOnly) && !slices.Contains(finished, in.text("status")) && in.text("status") != "draft" {
		c.Tone = "bad"
	}
	return c
}

// linesCell presents a record's list of objects, such as an invoice's lines, as a
// table. Their amounts are in the record's currency.
func (v *visit) linesCell(f *schema.Field, in object) *cell {
	lines := as[[]object](in.at(f.Name))
	for _, line := range lines {
		if line != nil && !line.has("currency") {
			line["currency"] = in["currency"]
		}
	}
	fields := slices.DeleteFunc(slices.Clone(f.Items.Fields), func(f *schema.Field) bool { return !anyHas(lines, f.Name) })
	return &cell{Kind: "table", Text: count(int64(len(lines))), Table: v.tableWith(fields, lines)}
}

// mostLaidOut is the size above which JSON of no declared shape is shown as it is.
const mostLaidOut = 16 << 10

func (v *visit) valueCell(f *schema.Field, data json.RawMessage) *cell {
	text := control.TextOf(data)
	switch {
	case control.Empty(data):
		return nil
	case (data[0] == '[' || data[0] == '{') && f.Type == schema.Any && len(data) > mostLaidOut:
		return &cell{Kind: "json", Text: indent(data)}
	case data[0] == '[':
		return v.listCell(f, as[[]json.RawMessage](data))
	case data[0] == '{':
		if item := as[object](data); v.groups.owning(item.text("id")) != nil {
			return v.idCell(item.text("id"))
		}
		return &cell{Kind: "facts", Facts: v.facts(shapeOf(f, data).Fields, as[object](data))}
	case data[0] == 't':
		return &cell{Kind: "badge", Text: control.YesNo(true), Tone: "good"}
	case data[0] == 'f':
		return &cell{Kind: "badge", Text: control.YesNo(false)}
	case data[0] != '"':
		return &cell{Kind: "number", Text: text}
	case f.Enum != nil:
		return badge(text)
	case f.Format == schema.DateTime:
		return v.absolute(as[time.Time](data))
	case f.Format == schema.Text || strings.Contains(text, "\n"):
		return &cell{Kind: "long", Text: text}
	case f.Format == schema.Email:
		return &cell{Kind: "text", Text: text, Href: "mailto:" + text}
	case f.Format == schema.Phone || f.Name == "phone":
		return &cell{Kind: "text", Text: text, Phone: dialable(text)}
	case f.Format == schema.URL:
		return &cell{Kind: "text", Text: text, Href: text}
	case (prefixOf(text) != "" || text == op.SystemAccount) && holdsID(f):
		return v.idCell(text)
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil && f.Format == schema.Date {
		return &cell{Kind: "time", Text: day.Format(dayLayout), Detail: text}
	}
	return textCell(text)
}

// holdsID tells a field of Bureau's ids from one of users' text, which may look like them.
func holdsID(f *schema.Field) bool {
	name := strings.TrimSuffix(f.Name, "s")
	return f.RefersTo != "" || f.Format == schema.File || f.Type == schema.Any ||
		name == "id" || name == "attached_to" || name == "replay_of" || strings.HasSuffix(name, "_id") && name != "external_id"
}

func (v *visit) listCell(f *schema.Field, items []json.RawMessage) *cell {
	of := cmp.Or(f.Items, &schema.Field{}).Clone()
	of.Name = f.Name
	list := &cell{Kind: "list"}
	for _, item := range items {
		c := v.valueCell(of, item)
		if c == nil {
			continue
		}
		if c.Kind == "text" && c.Text != "" && c.Href == "" || c.Kind == "badge" {
			c.Kind, c.Tone = "badge", ""
		}
		list.Items = append(list.Items, c)
	}
	return list
}

func statusBadge(status int) *cell {
	tone := map[int]string{2: "good", 4: "warn", 5: "bad"}[status/100]
	return &cell{Kind: "badge", Text: strconv.Itoa(status), Tone: tone}
}

const dayLayout = "2 Jan 2006"

// absolute tells a time in the workspace's zone, and the start of a day as that day.
func (v *visit) absolute(t time.Time) *cell {
	t = t.In(v.zone)
	c := &cell{Kind: "time", Text: t.Format(dayLayout + ", 15:04"), Detail: t.Format(time.RFC3339)}
	if t.Equal(control.StartOfDay(t)) {
		c.Text = t.Format(dayLayout)
	}
	return c
}

// moment is [visit.absolute], but tells a recent time by how long ago it was.
func (v *visit) moment(t time.Time) *cell {
	c := v.absolute(t)
	switch ago := time.Since(t); {
	case ago < -time.Second || ago >= 24*time.Hour:
	case ago < time.Minute:
		c.Text = "just now"
	default:
		c.Text = humanize.Time(t)
	}
	return c
}

func count(n int64) string { return humanize.Comma(n) }

func size(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

var dialPattern = regexp.MustCompile(`^\+?[\d ().-]{5,}$`)

// dialable returns a phone number without its punctuation, or "" if it holds more than a number.
func dialable(phone string) string {
	if !dialPattern.MatchString(phone) {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if r == '+' || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, phone)
}
