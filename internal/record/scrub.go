package record

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// This file is how a purge reaches the copies of a record's data.

// scrubEvents leaves in the audit log who changed the record and when, but not how.
func (p purge) scrubEvents(ctx context.Context, k *Kind, id string) error {
	err := p.tx.DB.Each(ctx, func(row db.Scanner) error {
		var event, state string
		err := row.Scan(&event, db.Null(&state))
		p.requests[audit.RequestOf(event)] = true
		values := members(json.RawMessage(state))
		for _, text := range []string{id, unquote(values[k.columns[1].Name]), unquote(values[k.Key])} {
			if mark := search.Phrase(text); mark != "" {
				p.marks[mark] = true
			}
		}
		return err
	}, `SELECT id, after_state FROM audit_events WHERE `+audit.OfSubject, id)
	if err != nil {
		return err
	}
	return p.tx.DB.Exec(ctx, `UPDATE audit_events SET before_state = NULL, after_state = NULL WHERE `+audit.OfSubject+` AND type <> ?`,
		id, k.Noun+"."+merged)
}

// scrubReplays cuts stored answers down to their own id, if they have one. It
// keeps the keys, so that a late retry does not make the record again.
func (p purge) scrubReplays(ctx context.Context, id string) error {
	type replay struct {
		account, key string
		answer       struct {
			ID     string `json:"id,omitempty"`
			Purged bool   `json:"purged"`
		}
	}
	requests := slices.Collect(maps.Keys(p.requests))
	replays, err := db.All(ctx, p.tx.DB.Handle, func(row db.Scanner) (r replay, err error) {
		var data json.RawMessage
		err = row.Scan(&r.account, &r.key, db.JSON(&data))
		r.answer.ID, r.answer.Purged = unquote(members(data)["id"]), true
		return r, err
	}, `SELECT account_id, key, data FROM idempotency_keys WHERE workspace_id = :workspace AND data IS NOT NULL
		AND (data LIKE ? OR request_id `+amongList(p.tx.DB.Dialect())+`)`, `%"id":"`+id+`"%`, db.JSON(&requests))
	if err != nil {
		return err
	}
	for _, r := range replays {
		err := p.tx.DB.Exec(ctx, `UPDATE idempotency_keys SET data = ? WHERE workspace_id = :workspace AND account_id = ? AND key = ?`,
			db.JSON(&r.answer), r.account, r.key)
		if err != nil {
			return err
		}
	}
	return nil
}

// scrubImports forgets the rows that the erased records came from, and what
// imports have said of them.
func (p purge) scrubImports(ctx context.Context) error {
	erased := slices.Collect(maps.Keys(p.erased))
	err := p.tx.DB.Exec(ctx, `DELETE FROM imported_rows WHERE workspace_id = :workspace AND record_id `+amongList(p.tx.DB.Dialect()), db.JSON(&erased))
	if err != nil {
		return err
	}
	if err := p.scrubReports(ctx); err != nil {
		return err
	}
	if err := p.scrubErrors(ctx, "jobs", "tool"); err != nil {
		return err
	}
	return p.scrubErrors(ctx, "requests", "operation")
}

// scrubReports cuts down to its totals the report of each import that changed an
// erased record, or that quotes one in a preview or a refused row. A failed
// import can still go on from the totals of its checkpoint.
func (p purge) scrubReports(ctx context.Context) error {
	type report struct {
		result     *op.JobResult
		checkpoint json.RawMessage
	}
	found := map[string]report{}
	err := p.tx.DB.Each(ctx, func(row db.Scanner) error {
		var id, request string
		var r report
		err := row.Scan(&id, &request, db.JSON(&r.result), db.JSON(&r.checkpoint))
		if p.requests[request] || p.quotedIn(r.result) || p.quotedIn(r.checkpoint) {
			found[id] = r
		}
		return err
	}, `SELECT id, request_id, result, checkpoint FROM jobs WHERE workspace_id = :workspace AND finished_at IS NOT NULL AND tool LIKE '%.import'`)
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
		err := p.tx.DB.Exec(ctx, `UPDATE jobs SET result = ?, checkpoint = ? WHERE workspace_id = :workspace AND id = ?`,
			db.JSON(&r.result), db.JSON(&r.checkpoint), id)
		if err != nil {
			return err
		}
	}
	return nil
}

// totals returns an object without the members that can hold text.
func totals(object json.RawMessage) json.RawMessage {
	kept := members(object)
	maps.DeleteFunc(kept, func(_ string, v json.RawMessage) bool { return strings.ContainsAny(string(v[:1]), `[{"`) })
	kept["purged"] = schema.Marshal(true)
	return kept.JSON()
}

// scrubErrors gives the default wording of its code to each error of an import
// that quotes an erased record. The column names the table's operation.
func (p purge) scrubErrors(ctx context.Context, table, column string) error {
	found := map[string]*fault.Error{}
	err := p.tx.DB.Each(ctx, func(row db.Scanner) error {
		var id string
		var e fault.Error
		err := row.Scan(&id, db.JSON(&e))
		if p.quotedIn(e.Message) || p.quotedIn(e.FieldErrors) {
			bare := fault.New(e.Code)
			bare.RequestID, bare.DocsURL, bare.JobID, bare.Param = e.RequestID, e.DocsURL, e.JobID, e.Param
			found[id] = bare
		}
		return err
	}, `SELECT id, error FROM `+table+` WHERE workspace_id = :workspace AND error IS NOT NULL AND `+column+` LIKE '%.import'`)
	if err != nil {
		return err
	}
	for id, bare := range found {
		if err := p.tx.DB.Exec(ctx, `UPDATE `+table+` SET error = ? WHERE workspace_id = :workspace AND id = ?`, db.JSON(&bare), id); err != nil {
			return err
		}
	}
	return nil
}

// quotedIn reports whether a value has a mark in one of its texts. The names of
// its members do not count.
func (p purge) quotedIn(value any) bool {
	var tree any
	_ = json.Unmarshal(schema.Marshal(value), &tree) // it has just been encoded
	return p.marked(tree)
}

func (p purge) marked(tree any) bool {
	switch v := tree.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), p.marked)
	case []any:
		return slices.ContainsFunc(v, p.marked)
	case string:
		phrase := search.Phrase(v)
		for mark := range p.marks {
			if strings.Contains(phrase, mark) {
				return true
			}
		}
	}
	return false
}
