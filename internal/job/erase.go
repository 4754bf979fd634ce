package job

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// isImport is true of the jobs whose reports and errors quote records.
const isImport = `tool LIKE '%.import'`

// Erase is a [purge.Eraser]. It cuts down to its totals the report of each import
// that changed an erased record, or that quotes one in a preview or a refused row.
// A failed import can still go on from the totals of its checkpoint.
func Erase(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	type report struct {
		result     *op.JobResult
		checkpoint json.RawMessage
	}
	found := map[string]report{}
	err := tx.Each(ctx, func(row db.Scanner) error {
		var id, request string
		var r report
		err := row.Scan(&id, &request, db.JSON(&r.result), db.JSON(&r.checkpoint))
		if slices.Contains(p.Requests, request) || r.result != nil && (p.QuotedIn(schema.Marshal(r.result.Warnings)) || quotes(p, r.result.Info)) || quotes(p, r.checkpoint) {
			found[id] = r
		}
		return err
	}, `SELECT id, request_id, result, checkpoint FROM jobs WHERE workspace_id = :workspace AND finished_at IS NOT NULL AND `+isImport)
	if err != nil {
		return err
	}
	for id, r := range found {
		if r.result != nil {
			r.result.Info, r.result.Warnings = totals(r.result.Info), []string{}
		}
		if r.checkpoint != nil {
			r.checkpoint = totals(r.checkpoint)
		}
		err := tx.Exec(ctx, `UPDATE jobs SET result = ?, checkpoint = ? WHERE workspace_id = :workspace AND id = ?`,
			db.JSON(&r.result), db.JSON(&r.checkpoint), id)
		if err != nil {
			return err
		}
	}
	return p.RewordErrors(ctx, tx, "jobs", isImport)
}

// totals returns an object without the members that can hold text.
func totals(object json.RawMessage) json.RawMessage {
	kept := schema.Args{}
	_ = json.Unmarshal(object, &kept) // whatever is no object has no totals
	maps.DeleteFunc(kept, func(_ string, v json.RawMessage) bool { return strings.ContainsAny(string(v[:1]), `[{"`) })
	if kept == nil {
		kept = schema.Args{}
	}
	kept["purged"] = schema.Marshal(true)
	return kept.JSON()
}

// quotes reports whether a report quotes an erased record. Its targets are only the
// names of fields, which a record may happen to share.
func quotes(p *purge.Purge, report json.RawMessage) (found bool) {
	for name, value := range gjson.ParseBytes(report).ForEach {
		found = found || name.Str != "targets" && p.QuotedIn(json.RawMessage(value.Raw))
	}
	return found
}
