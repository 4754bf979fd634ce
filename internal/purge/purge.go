// Package purge is how the erasing of a record reaches every copy of its data.
// Each package that keeps such copies has an [Eraser], which package app lists.
package purge

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// An Eraser removes one package's copies of some records' data, in the
// transaction that erases the records.
type Eraser func(context.Context, *db.Tx, *Purge) error

// A Purge is the records that one transaction erases, and what is known of them.
// The audit log's eraser runs first, and adds what their history tells.
type Purge struct {
	Records []Record
	// IDs are those of the records, and Requests those of the requests that changed them.
	IDs, Requests []string

	// marks holds the ids, names and keys that they have had, each as a [search.Phrase].
	marks map[string]bool
}

// A Record is one that is being erased.
type Record struct {
	ID string
	// Labels are the fields by which it would be recognised: its title and its key.
	Labels []string
}

// New returns a purge of no records.
func New() *Purge { return &Purge{Requests: []string{}, marks: map[string]bool{}} }

// Add makes a record part of the purge.
func (p *Purge) Add(r Record) {
	p.Records, p.IDs = append(p.Records, r), append(p.IDs, r.ID)
	p.Mark(r.ID)
}

// Mark notes a text by which one of the records would be recognised.
func (p *Purge) Mark(text string) {
	if mark := search.Phrase(text); mark != "" {
		p.marks[mark] = true
	}
}

// QuotedIn reports whether some JSON has a mark in one of its texts. The names of
// its members do not count.
func (p *Purge) QuotedIn(data json.RawMessage) bool { return p.marked(gjson.ParseBytes(data)) }

func (p *Purge) marked(value gjson.Result) (found bool) {
	if value.Type == gjson.JSON {
		value.ForEach(func(_, member gjson.Result) bool {
			found = p.marked(member)
			return !found
		})
		return found
	}
	phrase := search.Phrase(value.Str)
	for mark := range p.marks {
		if strings.Contains(phrase, mark) {
			return true
		}
	}
	return false
}

// RewordErrors gives the default wording of its code to each error that quotes a
// record, among a table's rows that meet a condition. The table has the columns id and error.
func (p *Purge) RewordErrors(ctx context.Context, tx *db.Tx, table, condition string) error {
	found := map[string]*fault.Error{}
	err := tx.Each(ctx, func(row db.Scanner) error {
		var id, stored string
		if err := row.Scan(&id, &stored); err != nil {
			return err
		}
		if !p.marked(gjson.Get(stored, "[message,field_errors,candidates]")) {
			return nil
		}
		var e fault.Error
		err := json.Unmarshal([]byte(stored), &e)
		found[id] = fault.New(e.Code)
		found[id].RequestID, found[id].DocsURL, found[id].JobID, found[id].Param = e.RequestID, e.DocsURL, e.JobID, e.Param
		return err
	}, `SELECT id, error FROM `+table+` WHERE workspace_id = :workspace AND error IS NOT NULL AND `+condition)
	if err != nil {
		return err
	}
	for id, bare := range found {
		if err := tx.Exec(ctx, `UPDATE `+table+` SET error = ? WHERE workspace_id = :workspace AND id = ?`, db.JSON(&bare), id); err != nil {
			return err
		}
	}
	return nil
}
