package console

import (
	"cmp"
	"fmt"
	"time"
)

// A chart is calls over time. Its measures are percentages, so that it fits any
// width while its text keeps its size.
type chart struct {
	Bars []bar
	// Scale names the lines of the grid from the top, and Times the start of
	// each quarter of the period.
	Scale []string
	Times []string
}

type bar struct {
	Title                   string
	X, Width, Calls, Errors percent
}

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// Top is where a bar of this height begins.
func (p percent) Top() percent { return 100 - p }

// share returns a part of a whole, never so small that it cannot be seen.
func share(part, whole int64) percent {
	if part == 0 {
		return 0
	}
	return max(100*percent(part)/percent(whole), 1)
}

func chartOf(u usage, over period, zone *time.Location) *chart {
	step := time.Duration(over.step) * time.Hour
	sums := make([]tally, over.hours/over.step)
	var most int64
	for _, hour := range u.ByHour {
		at, _ := time.Parse(time.RFC3339, hour.Name)
		if i := int(at.Sub(u.Since) / step); i >= 0 && i < len(sums) {
			sums[i].Calls += hour.Calls
			sums[i].Errors += hour.Errors
			most = max(most, sums[i].Calls)
		}
	}
	top := roundUp(most)
	c := &chart{Scale: []string{count(top), count(top / 2), "0"}}
	slot := 100 / percent(len(sums))
	for i, sum := range sums {
		at := u.Since.Add(time.Duration(i) * step).In(zone)
		c.Bars = append(c.Bars, bar{
			Title: fmt.Sprintf("From %s: %s calls, %s failed", at.Format("2 Jan 15:04"), count(sum.Calls), count(sum.Errors)),
			X:     slot * (percent(i) + 0.15), Width: slot * 0.7, Calls: share(sum.Calls, top), Errors: share(sum.Errors, top),
		})
	}
	for quarter := range 4 {
		c.Times = append(c.Times, u.Since.Add(time.Duration(quarter*over.hours)*time.Hour/4).In(zone).Format(over.layout))
	}
	return c
}

// roundUp returns the first round, even number that is at least n.
func roundUp(n int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, round := range []int64{10, 16, 20, 30, 40, 50, 60, 80} {
			if round*power >= n {
				return round * power
			}
		}
	}
}

// A ranking is the names with the most calls.
type ranking struct {
	Title string
	Ranks []ranked
}

type ranked struct {
	tally
	Href        string
	All, Failed percent
}

func rank(title string, tallies []tally, href func(name string) string) ranking {
	r := ranking{Title: title}
	for _, t := range tallies[:min(len(tallies), 5)] {
		entry := ranked{t, href(t.Name), share(t.Calls, tallies[0].Calls), share(t.Errors, tallies[0].Calls)}
		entry.Name = cmp.Or(t.Name, "unknown")
		r.Ranks = append(r.Ranks, entry)
	}
	return r
}
