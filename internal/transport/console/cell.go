package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// An object is a JSON object whose shape only its declaration knows.
type object map[string]json.RawMessage

// text returns a member that is text as it is, null as "", and any other as JSON.
func (o object) text(name string) string { return textOf(o[name]) }

func textOf(data json.RawMessage) string {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}

// as returns data as a T, or the zero T if it is something else.
func as[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func blank(data json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`, "[]", "{}"}, string(data))
}

// A cell is one value, ready to be shown. A nil cell is a blank one.
type cell struct {
	// Kind is text, long, code, json, number, badge, time, facts, list or folded.
	Kind       string
	Text, Href string
	// Detail is the whole of what Text abridges.
	Detail string
	// Tone colours a badge: good, bad, busy or none.
	Tone  string
	Items []*cell
	Facts []fact
}

var tones = map[string]string{
	"succeeded": "good", "done": "good", "resolved": "good", "won": "good", "qualified": "good", "converted": "good",
	"failed": "bad", "urgent": "bad", "lost": "bad", "deleted": "bad", "high": "warn", "pending": "warn",
	"running": "busy", "queued": "busy", "open": "busy", "in_progress": "busy", "working": "busy", "new": "busy",
}

func badge(text string) *cell {
	return &cell{Kind: "badge", Text: strings.ReplaceAll(text, "_", " "), Tone: tones[text]}
}

// cellOf presents the member f of an object.
func (v *visit) cellOf(f *schema.Field, in object) *cell {
	data := in[f.Name]
	switch text := textOf(data); {
	case blank(data):
		return nil
	case strings.HasPrefix(f.Name, customPrefix): // whose name says nothing of its unit
		return v.valueCell(f, data)
	case isMoney(f):
		return &cell{Kind: "number", Text: money(as[int64](data), in.text("currency"))}
	case strings.HasSuffix(f.Name, "_ms") && f.Type != schema.Any:
		return &cell{Kind: "number", Text: humanize.CommafWithDigits(as[float64](data), 1) + " ms"}
	case f.Name == "quota" && text == "0":
		return &cell{Kind: "number", Text: "No limit"}
	case as[int64](data) != 0 && (f.Format == schema.Bytes || f.Name == "size" || f.Name == "quota" || strings.HasSuffix(f.Name, "bytes")):
		return &cell{Kind: "number", Text: size(as[int64](data))}
	case f.Name == "status" && f.Type == schema.Integer:
		return statusBadge(as[int](data))
	case f.Name == "error" && f.Type == schema.Object:
		return &cell{Kind: "code", Text: as[object](data).text("code"), Detail: as[object](data).text("message"), Tone: "bad"}
	case f.Name == "stage" || f.Name == "role":
		return badge(text)
	case slices.Contains([]string{"id", "operation", "tool", "sha256", "hint"}, f.Name):
		return &cell{Kind: "code", Text: text}
	}
	return v.valueCell(f, data)
}

// mostLaidOut is the size above which JSON of no declared shape is shown as it is.
const mostLaidOut = 4 << 10

func (v *visit) valueCell(f *schema.Field, data json.RawMessage) *cell {
	text := textOf(data)
	switch {
	case blank(data):
		return nil
	case (data[0] == '[' || data[0] == '{') && f.Type == schema.Any && len(data) > mostLaidOut:
		return &cell{Kind: "json", Text: indent(data)}
	case data[0] == '[':
		return v.listCell(cmp.Or(f.Items, &schema.Field{}), as[[]json.RawMessage](data))
	case data[0] == '{':
		if item := as[object](data); v.groups.owning(item.text("id")) != nil {
			return v.idCell(item.text("id"))
		}
		return &cell{Kind: "facts", Facts: v.facts(shapeOf(f, data), as[object](data))}
	case data[0] == 't':
		return &cell{Kind: "badge", Text: "yes", Tone: "good"}
	case data[0] == 'f':
		return &cell{Kind: "badge", Text: "no"}
	case data[0] != '"':
		return &cell{Kind: "number", Text: text}
	case f.Enum != nil:
		return badge(text)
	case f.Format == schema.DateTime:
		return moment(as[time.Time](data))
	case f.Format == schema.Text || strings.Contains(text, "\n"):
		return &cell{Kind: "long", Text: text}
	case f.Format == schema.Email:
		return &cell{Kind: "text", Text: text, Href: "mailto:" + text}
	case f.Format == schema.URL:
		return &cell{Kind: "text", Text: text, Href: text}
	case prefixOf(text) != "" || text == op.SystemAccount:
		return v.idCell(text)
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil && f.Format == schema.Date {
		return &cell{Kind: "time", Text: day.Format("2 Jan 2006"), Detail: text}
	}
	return &cell{Kind: "text", Text: text}
}

func (v *visit) listCell(f *schema.Field, items []json.RawMessage) *cell {
	list := &cell{Kind: "list"}
	for _, item := range items {
		c := v.valueCell(f, item)
		if c == nil {
			continue
		}
		if c.Kind == "text" && c.Href == "" || c.Kind == "badge" {
			c.Kind, c.Text, c.Tone = "badge", textOf(item), ""
		}
		list.Items = append(list.Items, c)
	}
	return list
}

func statusBadge(status int) *cell {
	tone := map[int]string{2: "good", 4: "warn", 5: "bad"}[status/100]
	return &cell{Kind: "badge", Text: strconv.Itoa(status), Tone: tone}
}

// moment tells a recent time by how long ago it was, and any other in UTC.
func moment(t time.Time) *cell {
	c := &cell{Kind: "time", Text: t.UTC().Format("2 Jan 2006, 15:04"), Detail: t.UTC().Format(time.RFC3339)}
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

// money writes an amount that is given in a currency's minor units.
func money(minor int64, code string) string {
	digits := currency.Decimals(code)
	unit := int64(math.Pow10(digits))
	text := count(minor / unit)
	if minor%unit != 0 {
		text += fmt.Sprintf(".%0*d", digits, minor%unit)
	}
	return strings.TrimSpace(text + " " + code)
}

func indent(data json.RawMessage) string {
	var out bytes.Buffer
	if json.Indent(&out, data, "", "  ") != nil {
		return string(data)
	}
	return out.String()
}
