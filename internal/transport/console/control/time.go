package control

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// firstYear refuses 0027, which is what a browser makes of a year typed as 27.
const firstYear = 1000

// dateType is a day, in no zone.
type dateType struct{}

func (dateType) widget() string { return "date" }

func (dateType) fill(c *Control, data json.RawMessage) { c.values.Set(c.Path, TextOf(data)) }

func (dateType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	text := strings.TrimSpace(c.Text())
	if day, err := time.Parse(time.DateOnly, text); err != nil || day.Year() < firstYear {
		return problem(path, "must be a date with a year of four digits")
	}
	return schema.Marshal(text), nil
}

// timeType is a day and a time of day in the form's zone. A day alone is its start.
type timeType struct{}

const (
	clockSuffix = "#time"
	clockLayout = "15:04"
)

func (timeType) widget() string { return "time" }

// Clock is what the input for the time of day holds.
func (c *Control) Clock() string { return c.values.Get(c.Path + clockSuffix) }

// Zone names the zone in which the time is typed.
func (c *Control) Zone() string { return c.form.Zone.String() }

func (timeType) fill(c *Control, data json.RawMessage) {
	t, clock := as[time.Time](data).In(c.form.Zone), ""
	if !t.Equal(StartOfDay(t)) {
		clock = t.Format(clockLayout)
	}
	c.values.Set(c.Path, t.Format(time.DateOnly))
	c.values.Set(c.Path+clockSuffix, clock)
}

func (timeType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	date, clock, _ := strings.Cut(strings.TrimSpace(c.Text()), "T")
	if date == "" {
		return problem(path, "has a time but no date")
	}
	day, err := time.Parse(time.DateOnly, date)
	if err != nil || day.Year() < firstYear {
		return problem(path, "must be a date with a year of four digits")
	}
	if clock = cmp.Or(clock, c.Clock()); clock == "" {
		return schema.Marshal(StartOfDay(time.Date(day.Year(), day.Month(), day.Day(), 12, 0, 0, 0, c.form.Zone)).UTC()), nil
	}
	t, err := time.ParseInLocation(time.DateOnly+" "+clockLayout, date+" "+clock, c.form.Zone)
	switch {
	case err != nil:
		return problem(path, "must have a time of day such as 09:30")
	case !strings.HasSuffix(t.Format(clockLayout), clock):
		return problem(path, "is a time that the clocks skip in %s", c.Zone())
	}
	return schema.Marshal(t.UTC()), nil
}

// StartOfDay returns the first moment of t's day in t's zone. That is midnight,
// unless the clocks skip it.
func StartOfDay(t time.Time) time.Time {
	start := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
	if start.Day() != t.Day() {
		_, start = start.ZoneBounds()
	}
	return start
}
