package expression

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/bureauhq/bureau/internal/schema"
)

var functions = []string{"any", "all", "none", "count", "me", "now", "today", "ago", "ahead", "date"}

func (c *checker) call(at span, name string, args []ast.Node) *node {
	switch name {
	case "any", "all", "none", "count", "len":
		return c.quantifier(at, name, args)
	case "me", "now", "today":
		if len(args) > 0 {
			return c.fail(at, "%s() takes nothing", name)
		}
		return constant(at, map[string]any{"me": c.Me, "now": c.now(), "today": dayOf(c.Now, c.zone())}[name])
	case "ago", "ahead":
		return c.shifted(at, name, args)
	case "date":
		if len(args) != 1 {
			return c.fail(at, "date() takes one time")
		}
		n := c.convert(c.check(args[0]), aTime)
		if !n.yields.may(Time) && !n.yields.may(Date) {
			return c.fail(at, "date() takes a time, and %s is %s", n.name(), n.yields.noun())
		}
		return c.day(n)
	}
	return c.report(&Mistake{
		at: at, Message: fmt.Sprintf("'%.64s' is not a function", name), Allowed: functions, mend: schema.Nearest(name, functions),
	})
}

func (c *checker) now() time.Time { return c.Now.Truncate(time.Millisecond) }

func (c *checker) day(n *node) *node {
	if n.yields.Type == Date {
		return n
	}
	return c.build(n.at, opDay, aDate, n)
}

func (c *checker) quantifier(at span, name string, args []ast.Node) *node {
	if len(args) == 0 || name == "len" && len(args) > 1 {
		return c.fail(at, "%s() takes a list", name)
	}
	test := func(*node) *node {
		if len(args) == 1 {
			return constant(at, true)
		}
		written := args[1]
		if predicate, ok := written.(*ast.PredicateNode); ok {
			written = predicate.Node
		}
		return c.asCondition(c.check(written))
	}
	list := c.check(args[0])
	switch name {
	case "any":
		return c.over(at, opAny, list, test)
	case "none":
		return c.not(c.over(at, opAny, list, test))
	case "all":
		return c.not(c.over(at, opAny, list, func(item *node) *node { return c.not(test(item)) }))
	default:
		return c.over(at, opCount, list, test)
	}
}

var (
	period = regexp.MustCompile(`^(\d{1,6}) ?([a-z]+)$`)
	// units gives each spelling of a unit its shortest one.
	units = map[string]string{
		"s": "s", "second": "s", "m": "m", "min": "m", "minute": "m", "h": "h", "hour": "h",
		"d": "d", "day": "d", "w": "w", "week": "w", "mo": "mo", "month": "mo", "y": "y", "year": "y",
	}
)

// shifted checks ago("30d") and ahead("2h").
func (c *checker) shifted(at span, name string, args []ast.Node) *node {
	if len(args) == 1 {
		at = spanOf(args[0])
		if text, ok := args[0].(*ast.StringNode); ok {
			if t, ok := Shift(c.now().In(c.zone()), text.Value, name == "ago"); ok {
				return constant(at, t)
			}
		}
	}
	return c.fail(at, `%s() takes a whole number with one of s, m, h, d, w, mo and y, such as "30d"`, name)
}

// Shift moves a time by a period such as "30d". Days and longer keep the time on the clock, and
// a month too short for the day gives its last.
func Shift(t time.Time, by string, back bool) (time.Time, bool) {
	parts := period.FindStringSubmatch(by)
	if parts == nil {
		return t, false
	}
	n, _ := strconv.Atoi(parts[1]) // the pattern has passed it
	if back {
		n = -n
	}
	unit := parts[2]
	if len(unit) > len("ms") {
		unit = strings.TrimSuffix(unit, "s")
	}
	switch units[unit] {
	case "s":
		t = t.Add(time.Duration(n) * time.Second)
	case "m":
		t = t.Add(time.Duration(n) * time.Minute)
	case "h":
		t = t.Add(time.Duration(n) * time.Hour)
	case "d":
		t = t.AddDate(0, 0, n)
	case "w":
		t = t.AddDate(0, 0, 7*n)
	case "mo":
		t = addMonths(t, n)
	case "y":
		t = addMonths(t, 12*n)
	default:
		return t, false
	}
	return t, t.Year() > 1 && t.Year() < 9999
}

func addMonths(t time.Time, n int) time.Time {
	last := time.Date(t.Year(), t.Month()+time.Month(n)+1, 0, 0, 0, 0, 0, time.UTC).Day()
	return t.AddDate(0, n, min(0, last-t.Day()))
}

// A day is a date, as 2025-05-01.
type day string

func dayOf(t time.Time, zone *time.Location) day { return day(t.In(zone).Format(time.DateOnly)) }

// bounds returns the day's first moment, and that of the next.
func (d day) bounds(zone *time.Location) (start, end time.Time) {
	date, _ := time.Parse(time.DateOnly, string(d)) // a day is made only of what parses
	return StartOfDay(date, zone), StartOfDay(date.AddDate(0, 0, 1), zone)
}

// StartOfDay returns the first moment in a zone of a date, which is given as its
// midnight in UTC. Where clocks change at midnight, that may be 01:00.
func StartOfDay(date time.Time, zone *time.Location) time.Time {
	begun := func(t time.Time) bool {
		_, offset := t.In(zone).Zone()
		return !t.Add(time.Duration(offset) * time.Second).Before(date)
	}
	const step = 15 * time.Minute // clocks change by multiples of it
	t := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	for !begun(t) {
		t = t.Add(step)
	}
	for begun(t.Add(-step)) {
		t = t.Add(-step)
	}
	return t
}

// parseMoment reads a date as a day, and a time with its zone as a time.Time.
func parseMoment(text string) (any, bool) {
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		return day(text), true
	}
	t, err := time.Parse(time.RFC3339, text)
	return t.Truncate(time.Millisecond), err == nil
}
