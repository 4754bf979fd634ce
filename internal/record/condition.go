package record

import (
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/internal/store/db"
)

// A condition is part of a query. Users' values are only in its args.
type condition struct {
	sql  string
	args []any
}

func (c condition) and(more condition) condition { return join(c, ` AND `, more) }

// join puts texts and conditions together.
func join(parts ...any) (whole condition) {
	var sql strings.Builder
	for _, part := range parts {
		if c, ok := part.(condition); ok {
			part, whole.args = c.sql, append(whole.args, c.args...)
		}
		sql.WriteString(part.(string))
	}
	whole.sql = sql.String()
	return whole
}

// bind is a placeholder with its value.
func bind(value any) condition { return condition{`?`, []any{value}} }

// oneOf is the comparison with some values, which are at least one.
func oneOf(values []any) condition {
	if len(values) == 1 {
		return condition{` = ?`, values}
	}
	return condition{` IN (` + db.Placeholders(len(values)) + `)`, values}
}

// rank returns the place of a value among some, as SQL. One that is not among them comes last.
func rank(value condition, options []string) condition {
	parts := []any{`CAST(CASE `, value}
	for place, option := range options {
		parts = append(parts, ` WHEN `, bind(option), ` THEN `+strconv.Itoa(place))
	}
	return join(append(parts, ` ELSE CASE WHEN `, value, ` IS NOT NULL THEN `+strconv.Itoa(len(options))+` END END AS BIGINT)`)...)
}
