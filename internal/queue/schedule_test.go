package queue

import (
	"strings"
	"testing"
	"time"
)

func TestSchedulesOnTheNightsWhenClocksChange(t *testing.T) {
	for _, c := range []struct{ cron, zone, after, want string }{
		{"30 2 * * *", "America/New_York", "2025-03-08T12:00:00Z", "03-09T07:30 03-10T06:30"}, // 02:30 does not exist
		{"30 2 * * *", "Europe/Madrid", "2025-03-29T12:00:00Z", "03-30T01:30 03-31T00:30"},
		{"30 1 * * *", "America/New_York", "2025-11-01T12:00:00Z", "11-02T05:30 11-03T06:30"}, // 01:30 exists twice
		{"30 * * * *", "America/New_York", "2025-11-02T05:00:00Z", "11-02T05:30 11-02T06:30 11-02T07:30"},
		{"@daily", "", "2025-01-01T00:00:00Z", "01-02T00:00"},
	} {
		at, err := time.Parse(time.RFC3339, c.after)
		for want := range strings.FieldsSeq(c.want) {
			if err == nil {
				at, err = Schedule{c.cron, c.zone}.Next(at)
			}
			if got := at.Format("01-02T15:04"); err != nil || got != want {
				t.Errorf("%q in %s: got %s and %v, want %s", c.cron, c.zone, got, err, want)
			}
		}
	}
}

func TestSchedulesThatCannotBeUsed(t *testing.T) {
	for _, s := range []Schedule{{"", ""}, {"* * *", ""}, {"61 * * * *", ""}, {"0 0 30 2 *", ""}, {"@every 1s", ""}, {"TZ=UTC", ""}, {"@daily", "Mars/Olympus"}} {
		if at, err := s.Next(time.Now()); err == nil {
			t.Errorf("%v gave %v", s, at)
		}
	}
}
