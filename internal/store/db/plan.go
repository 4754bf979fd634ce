package db

import (
	"context"
	"database/sql"
	"regexp"
	"strings"
)

// A plan is what is known of how SQLite runs a statement.
type plan = int32

const (
	planUnknown plan = iota
	planBrief
	planOpenEnded
)

var (
	// explainable matches the statements that read or change rows.
	explainable = regexp.MustCompile(`(?i)^\s*(SELECT|WITH|INSERT|UPDATE|DELETE)\b`)
	// openEnded matches a step of a plan whose cost grows with the data: it reads
	// a whole table, a whole workspace or a range, or it sorts.
	openEnded = regexp.MustCompile(`^SCAN |\(workspace_id=\?\)|[<>]\?|ANY\(|AUTOMATIC|TEMP B-TREE`)
)

// isBrief reports whether SQLite finds all of a statement's rows by their keys.
// Such a statement takes microseconds, which is less than it costs to watch a
// context while it runs. The plan is asked for once.
func (s *statement) isBrief(ctx context.Context, q executor, args []any) bool {
	if s.plan.Load() == planUnknown {
		s.plan.Store(s.explain(ctx, q, args))
	}
	return s.plan.Load() == planBrief
}

func (s *statement) explain(ctx context.Context, q executor, args []any) plan {
	switch {
	case strings.Contains(s.text, ";"): // EXPLAIN would run all but the first statement
		return planOpenEnded
	case !explainable.MatchString(s.text):
		return planBrief
	}
	found := planBrief
	rows, err := q.QueryContext(context.WithoutCancel(ctx), `EXPLAIN QUERY PLAN `+s.text, args...)
	err = consume(rows, err, func(rows *sql.Rows) error {
		for rows.Next() {
			var step string
			if err := rows.Scan(new(int), new(int), new(int), &step); err != nil {
				return err
			}
			if openEnded.MatchString(step) && !strings.Contains(step, "CONSTANT ROW") && !strings.Contains(step, "VALUES CLAUSE") {
				found = planOpenEnded
			}
		}
		return rows.Err()
	})
	if err != nil {
		return planUnknown // the statement itself will say what is wrong
	}
	return found
}

// runBrief runs a brief statement to its end, unless ctx has ended already.
func runBrief(ctx context.Context, run func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return run(context.WithoutCancel(ctx))
}
