package queue

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // so that a machine without time zones keeps the same schedules

	"github.com/robfig/cron/v3"
)

// A Schedule is the times at which a task runs.
type Schedule struct {
	// Cron has five fields, as in "30 9 * * MON-FRI", or is a name such as "@daily".
	Cron string
	// TimeZone is a name such as "Europe/Madrid". By default it is UTC.
	TimeZone string
}

// everyHour is the hours of a schedule that names none, one bit for each.
const everyHour = 1<<24 - 1

// Next returns the schedule's first time after the given one, or says why the
// schedule cannot be used, in words for whoever wrote it.
//
// On the nights when clocks change, a time of day that does not exist comes that
// much later, and one that exists twice comes once. A schedule that runs in every
// hour just goes on.
func (s Schedule) Next(after time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil {
		return time.Time{}, fmt.Errorf("'%s' is not a time zone", s.TimeZone)
	}
	times, err := s.parse()
	if err != nil {
		return time.Time{}, err
	}
	for wall := wallClock(after.In(zone)); ; {
		if wall = times.Next(wall); wall.IsZero() {
			return wall, errors.New("the schedule names no day that exists")
		}
		if times.Hour&everyHour == everyHour {
			return times.Next(after.In(zone)).UTC(), nil
		}
		at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
		if at = at.Add(max(0, wall.Sub(wallClock(at)))); at.After(after) {
			return at.UTC(), nil
		}
	}
}

func (s Schedule) parse() (*cron.SpecSchedule, error) {
	const form = "a schedule has five fields: minute, hour, day, month and weekday"
	if strings.Contains(s.Cron, "=") { // the library's own way to name a zone
		return nil, errors.New(form)
	}
	parsed, err := cron.ParseStandard(s.Cron)
	if err != nil {
		return nil, fmt.Errorf("%s (%w)", form, err)
	}
	times, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New(form)
	}
	return times, nil
}

// wallClock returns the time in UTC at which a clock shows what it shows at t.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
