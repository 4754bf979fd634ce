package search

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Source is one kind of thing that a search across kinds can find.
type Source struct {
	// Kind is the plural that callers know it by: contacts, files.
	Kind string
	// Prefix is that of its ids.
	Prefix string
	// Guard is the operation that reads one. The source is searched only for
	// callers who may call it.
	Guard string
	// Find returns up to limit matches that the caller may see, in descending
	// order of id, and all with an id less than before.
	Find func(ctx context.Context, r *handler.Request, q Query, before string, limit int) ([]Hit, error)
	// Explain gives some of those hits their snippets and details.
	Explain func(ctx context.Context, r *handler.Request, q Query, hits []*Hit) error
}

// A Hit is one thing that a search found.
type Hit struct {
	Kind    string          `json:"kind"`
	ID      string          `json:"id"`
	Name    string          `json:"name" doc:"What people call it."`
	Detail  string          `json:"detail" doc:"A few of its values, to tell it from its namesakes."`
	Snippet string          `json:"snippet" doc:"The text around what was found, if that is kept."`
	Data    json.RawMessage `json:"data" doc:"The record or file, as its get operation returns it."`
}

// Texts indexes things whose own table has no [Index], such as files.
const Texts Index = "texts"

// PutText makes the thing with the id findable by a text, in place of any
// earlier one. Only the terms are kept.
func PutText(ctx context.Context, tx *db.Tx, id, text string) error {
	if err := tx.Exec(ctx, `INSERT INTO texts (workspace_id, id) VALUES (:workspace, ?) ON CONFLICT DO NOTHING`, id); err != nil {
		return err
	}
	return Texts.Put(ctx, tx, id, text)
}

// DropText forgets what [PutText] stored for the id, if anything.
func DropText(ctx context.Context, tx *db.Tx, id string) error { return Texts.Delete(ctx, tx, id) }

// TextIDs returns a subquery for the ids whose [PutText] text matches, to
// follow IN, and the one argument that it takes.
func TextIDs(dialect db.Dialect, q Query) (subquery string, arg any) {
	from, arg := Texts.Matching(dialect, q)
	return `(SELECT texts.id FROM ` + from + ` WHERE texts.workspace_id = :workspace)`, arg
}

// PutPart makes a row findable by a text that belongs to it; see [Index.MatchingWithParts].
func PutPart(ctx context.Context, tx *db.Tx, id, part, text string) error {
	return PutText(ctx, tx, id+"/"+part, text)
}

// DropParts forgets all of a row's parts.
func DropParts(ctx context.Context, tx *db.Tx, id string) error {
	parts, err := db.All(ctx, tx.Handle, db.Column[string], `SELECT id FROM texts WHERE workspace_id = :workspace AND id > ? AND id < ?`, id+"/", id+"/~")
	for _, part := range parts {
		err = errors.Join(err, DropText(ctx, tx, part))
	}
	return err
}
