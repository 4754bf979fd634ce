package tabular

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// The date orders, in the order of orderNames.
const (
	orderDMY readings = 1 << iota
	orderMDY
	orderYMD
)

var orderNames = []string{"dmy", "mdy", "ymd"}

var (
	errNotDate    = errors.New("must be a date, such as 2025-05-01")
	errSerialDate = errors.New("must be a date, such as 2025-05-01; if it is a spreadsheet's day number, format the column as dates")
	errOpenDate   = errors.New("can be read in two ways; give 'date_order'")
	errOtherOrder = errors.New("is not a date with day and month in the same order as the rest; check 'date_order'")
)

// A Moment is a day, perhaps with a time, perhaps with a zone.
type Moment struct {
	// Time shows what was written. Without a zone its location is UTC.
	Time             time.Time
	HasTime, HasZone bool
}

// In returns the instant, taking a moment that names no zone to be in zone.
func (m Moment) In(zone *time.Location) time.Time {
	if m.HasZone {
		return m.Time
	}
	t := m.Time
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

const localDateTime = "2006-01-02T15:04:05.999999999"

func (m Moment) cell() Cell {
	switch {
	case m.HasZone:
		return Cell{DateTime, m.Time.Format(time.RFC3339Nano)}
	case m.HasTime:
		return Cell{DateTime, m.Time.Format(localDateTime)}
	default:
		return Cell{Date, m.Time.Format(time.DateOnly)}
	}
}

// Moment reads the cell as a date. The machine's own zone plays no part.
func (c *Column) Moment(cell Cell) (Moment, error) {
	text := Trim(cell.Text)
	d, ok := splitDate(text)
	if !ok && len(text) == 8 && allDigits(text) { // 20250501
		d, ok = dateParts{fields: [3]string{text[:4], text[4:6], text[6:]}}, true
	}
	if !ok && len(text) == 5 && allDigits(text) {
		return Moment{}, errSerialDate
	}
	dayFirst, isDayFirst := d.resolve(orderDMY)
	monthFirst, isMonthFirst := d.resolve(orderMDY)
	moment := Moment{Time: dayFirst, HasTime: d.clock != "", HasZone: d.zone != ""}
	if c.order != 0 && ok {
		if moment.Time, ok = d.resolve(c.order); ok {
			return moment, nil
		} else if isDayFirst || isMonthFirst {
			return Moment{}, errOtherOrder
		}
	}
	switch {
	case !ok || !isDayFirst && !isMonthFirst:
		return Moment{}, errNotDate
	case !isDayFirst:
		moment.Time = monthFirst
	case isMonthFirst && !dayFirst.Equal(monthFirst):
		return Moment{}, errOpenDate
	}
	return moment, nil
}

// dateParts is a date as it was written, before its order is known.
type dateParts struct {
	fields                [3]string
	clock, meridiem, zone string
}

var (
	timeOfDay = regexp.MustCompile(`(?i)(?:T|,?\s+(?:at\s+)?)(\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?)[\s\x{202f}]*([ap]m)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)
	weekday   = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+`)
)

func splitDate(s string) (d dateParts, ok bool) {
	if len(s) < 6 || len(s) > 48 || s[0] == '+' || s[0] == '-' {
		return d, false
	}
	if strings.Contains(s, ":") {
		match := timeOfDay.FindStringSubmatch(s)
		if match == nil {
			return d, false
		}
		s, d.clock, d.meridiem, d.zone = strings.TrimSuffix(s, match[0]), match[1], strings.ToLower(match[2]), match[3]
	}
	if s != "" && s[0] > '9' {
		s = s[len(weekday.FindString(s)):]
	}
	fields := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-/.,年月日", r) })
	if len(fields) != 3 {
		return d, false
	}
	named := 0
	for i, field := range fields {
		if field[0] > '9' {
			named++
		} else if len(field) > 2 && slices.Contains([]string{"st", "nd", "rd", "th"}, field[len(field)-2:]) {
			field = field[:len(field)-2]
		}
		d.fields[i] = field
	}
	// Figures alone are a date only with one separator throughout: not 1,234.5.
	return d, named == 1 || named == 0 && (strings.Count(s, "-") == 2 || strings.Count(s, "/") == 2 ||
		strings.Count(s, ".") >= 2 || strings.Contains(s, "年"))
}

func (d dateParts) shortYear() bool { return len(d.fields[0]) != 4 && len(d.fields[2]) != 4 }

// resolve returns the time that d is in the given order. A leading year or a
// month's name leaves only one order, whichever is asked for.
func (d dateParts) resolve(order readings) (time.Time, bool) {
	a, b, c := d.fields[0], d.fields[1], d.fields[2]
	var year, month, day string
	switch {
	case !allDigits(a):
		month, day, year = a, b, c
	case len(a) == 4 || order == orderYMD && len(c) != 4:
		year, month, day = a, b, c
	case order == orderMDY && allDigits(b):
		month, day, year = a, b, c
	case order == orderYMD && allDigits(b):
		return time.Time{}, false
	default:
		day, month, year = a, b, c
	}
	y, _ := strconv.Atoi(year)
	n, _ := strconv.Atoi(day)
	m := monthNumber(month)
	if len(year) == 2 {
		y = 1950 + (y+50)%100
	}
	offset, zone, ok := d.timeOfDay()
	date := time.Date(y, m, n, 0, 0, 0, 0, zone)
	ok = ok && allDigits(year) && (len(year) == 2 || len(year) == 4) && y > 0 && len(day) <= 2 && date.Day() == n && date.Month() == m
	return date.Add(offset), ok
}

// timeOfDay returns the time since midnight, and the zone.
func (d dateParts) timeOfDay() (time.Duration, *time.Location, bool) {
	if d.clock == "" {
		return 0, time.UTC, true
	}
	clock, layout := d.clock, "15:04:05"
	if strings.Count(clock, ":") == 1 {
		clock += ":00"
	}
	if d.meridiem != "" {
		clock, layout = clock+d.meridiem, "3:04:05pm"
	}
	t, err := time.Parse(layout, clock)
	zone := time.UTC
	if err == nil && strings.ContainsAny(d.zone, "+-") {
		var zoned time.Time
		zoned, err = time.Parse("-0700", (strings.Replace(d.zone, ":", "", 1) + "00")[:5])
		_, seconds := zoned.Zone()
		zone = time.FixedZone("", seconds)
	}
	return t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), zone, err == nil
}

// monthNames has each month in English, German, French and Spanish.
var monthNames = [12]string{
	" january januar janvier enero", " february februar février febrero", " march märz mrz mars marzo",
	" april avril abril", " may mai mayo", " june juni juin junio", " july juli juillet julio",
	" august août agosto", " september septembre septiembre", " october oktober octobre octubre",
	" november novembre noviembre", " december dezember décembre diciembre",
}

// monthNumber reads a month's number, its name, or three letters or more that
// start the name of only one. It returns 0 for anything else.
func monthNumber(s string) time.Month {
	if n, err := strconv.Atoi(s); err == nil && len(s) <= 2 {
		return time.Month(n)
	}
	var found time.Month
	for i, names := range monthNames {
		if len(s) >= 3 && strings.Contains(names, " "+strings.ToLower(s)) {
			if found != 0 {
				return 0
			}
			found = time.Month(i + 1)
		}
	}
	return found
}
