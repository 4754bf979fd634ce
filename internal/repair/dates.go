package repair

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/schema"
)

var (
	dayLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "January 2 2006", "Jan 2 2006", "2 January 2006", "2 Jan 2006", "2-Jan-2006",
	}
	timeLayouts = []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700",
		"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04:05", "2006-01-02 15:04", "2006-01-02 3:04 PM", "2006-01-02 3PM",
		"January 2 2006 3:04 PM", "Jan 2 2006 3:04 PM", "Mon 02 Jan 2006 15:04:05 GMT",
	}
	ordinal  = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b|,`)
	slashed  = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-](\d{4})$`)
	distance = regexp.MustCompile(`^(?:in |\+)?(\d{1,3}) ?(d|day|w|week)s?( ago)?$`)
)

// date returns a date or a time as the field takes it, or nil. A time without a
// zone is the workspace's.
func (d *draft) date(at origin, f *schema.Field, text string) json.RawMessage {
	zone := d.Workspace.Zone()
	readings, hasTime := readDate(text, d.Now.In(zone))
	written := make([]string, len(readings))
	for i, t := range readings {
		if written[i] = t.Format(time.RFC3339); f.Format == schema.Date || f.OrDate && !hasTime {
			written[i] = t.Format(time.DateOnly)
		}
	}
	switch len(written) {
	case 0:
		d.advise(at, "Today is "+d.Now.In(zone).Format("Monday, 2006-01-02")+" in "+zone.String()+".")
	case 1:
		return schema.Marshal(written[0])
	default:
		d.advise(at, "Write "+written[0]+" if the month came first, or "+written[1]+" if the day did.")
	}
	return nil
}

// readDate returns each time that a text can mean, and whether it gives a time of day.
func readDate(text string, now time.Time) (readings []time.Time, hasTime bool) {
	text = ordinal.ReplaceAllString(text, "$1")
	if rest, ok := strings.CutSuffix(text, " UTC"); ok {
		text, now = rest, now.UTC()
	}
	read := func(layouts ...string) []time.Time {
		var found []time.Time
		for _, layout := range layouts {
			if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil && (found == nil || !t.Equal(found[0])) {
				found = append(found, t)
			}
		}
		return found
	}
	if slashed.MatchString(text) {
		text = strings.ReplaceAll(text, "-", "/")
		return read("1/2/2006", "2/1/2006"), false
	}
	if found := read(dayLayouts...); found != nil {
		return found[:1], false
	}
	if found := read(timeLayouts...); found != nil {
		return found[:1], true
	}
	switch n, err := strconv.ParseInt(text, 10, 64); {
	case err == nil && len(text) == len("1700000000"):
		return []time.Time{time.Unix(n, 0).UTC()}, true
	case err == nil && len(text) == len("1700000000000"):
		return []time.Time{time.UnixMilli(n).UTC()}, true
	case strings.EqualFold(text, "now"):
		return []time.Time{now}, true
	}
	if days, ok := daysAhead(strings.ToLower(text), now); ok {
		return []time.Time{time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, now.Location())}, false
	}
	return nil, false
}

// daysAhead reads a day that is named from today: tomorrow, in 3 days, friday.
func daysAhead(text string, now time.Time) (int, bool) {
	if days, ok := map[string]int{"yesterday": -1, "today": 0, "tomorrow": 1, "next week": 7}[text]; ok {
		return days, true
	}
	if parts := distance.FindStringSubmatch(text); parts != nil {
		days, _ := strconv.Atoi(parts[1]) // it is digits
		if parts[2][0] == 'w' {
			days *= 7
		}
		if parts[3] != "" {
			days = -days
		}
		return days, true
	}
	for days := 1; days <= 7; days++ {
		if strings.EqualFold(strings.TrimPrefix(text, "next "), now.AddDate(0, 0, days).Weekday().String()) {
			return days, true
		}
	}
	return 0, false
}
