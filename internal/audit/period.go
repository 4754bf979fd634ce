package audit

import (
	"context"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Period is the input that limits history to a span of time.
type Period struct {
	Since string `json:"since" is:"max=100" doc:"Only from this time on: 2025-05-01T09:30:00Z, a date, or how long ago, such as 2h or 7d."`
	Until string `json:"until" is:"max=100" doc:"Only before this time, or up to the end of this date. It is written as since is."`
}

// Bounds returns the period's first moment and the first after it, or the zero
// time where it has none. Dates are those of the workspace's zone.
func (p Period) Bounds(r *handler.Request) (since, until time.Time, err error) {
	var problems []fault.FieldError
	zone := r.Caller.Workspace.Zone()
	read := func(field, text string, daysLater int) time.Time {
		if date, err := time.Parse(time.DateOnly, text); err == nil {
			return expression.StartOfDay(date.AddDate(0, 0, daysLater), zone)
		}
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return t
		}
		t, ok := expression.Shift(r.Now.In(zone), text, true)
		if ok {
			return t
		} else if text != "" {
			problems = append(problems, fault.Field(field, "must be a time with its zone such as 2025-05-01T09:30:00Z, a date, or how long ago, such as 2h or 7d"))
		}
		return time.Time{}
	}
	if since, until = read("since", p.Since, 0), read("until", p.Until, 1); !until.IsZero() && until.Before(since) {
		problems = append(problems, fault.Field("until", "must not be before since"))
	}
	if problems != nil {
		return since, until, fault.InvalidFields(problems...)
	}
	return since, until, nil
}

// maxSkew is how far a row's time may be from that in its id, unless the row is
// marked as delayed.
const maxSkew = time.Second

// Events returns the condition for the period's rows of audit_events.
func (p Period) Events(ctx context.Context, r *handler.Request) (string, []any, error) {
	since, until, err := p.Bounds(r)
	var delayed string
	if err == nil && !since.IsZero() {
		// The expression keeps a planner from walking the ids until it meets one.
		err = r.DB.Row(ctx, `SELECT min(id || '') FROM audit_events WHERE workspace_id = :workspace AND delayed AND created_at >= ?`, since).Scan(db.Null(&delayed))
	}
	first := ids.Floor("evt", since.Add(-maxSkew))
	if delayed != "" {
		request, _ := EventsOf(RequestOf(delayed))
		first = min(first, request)
	}
	condition, args := between("evt", first, since, until)
	return condition, args, err
}

// Requests returns the condition for the period's rows of requests.
func (p Period) Requests(r *handler.Request) (string, []any, error) {
	since, until, err := p.Bounds(r)
	condition, args := between("req", ids.Floor("req", since.Add(-maxSkew)), since, until)
	return condition, args, err
}

// between bounds the ids as well as the times, since those are what is indexed.
func between(prefix, first string, since, until time.Time) (condition string, args []any) {
	condition = `1 = 1`
	if !since.IsZero() {
		condition, args = `id > ? AND created_at >= ?`, []any{first, since}
	}
	if !until.IsZero() {
		condition, args = condition+` AND id < ? AND created_at < ?`, append(args, ids.Floor(prefix, until.Add(maxSkew)), until)
	}
	return condition, args
}
