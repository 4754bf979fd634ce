package file

import (
	"context"
	"errors"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxWordBytes bounds a file's distinct words: about 100,000 of them.
const maxWordBytes = 1 << 20

// Index makes a file findable by a text that was read in it, besides its name
// and whatever was read before.
func Index(ctx context.Context, tx *db.Tx, id, text string) error {
	f, err := lock(ctx, tx, id)
	if err != nil {
		return err
	}
	var known string
	err = tx.Row(ctx, `SELECT words FROM file_words WHERE workspace_id = :workspace AND file_id = ?`, id).Scan(&known)
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return err
	}
	words := distinctWords(f.Name, known, strings.ToValidUTF8(text, " "))
	if words == known {
		return nil
	}
	err = tx.Exec(ctx, `INSERT INTO file_words (workspace_id, file_id, words) VALUES (:workspace, ?, ?)
		ON CONFLICT (file_id) DO UPDATE SET words = excluded.words`, id, words)
	if err != nil {
		return err
	}
	return search.PutText(ctx, tx, id, words)
}

func distinctWords(texts ...string) string {
	var words strings.Builder
	seen := map[string]bool{}
	for _, text := range texts {
		for word := range strings.FieldsSeq(text) {
			if !seen[word] && words.Len()+len(word) < maxWordBytes {
				seen[word] = true
				words.WriteString(word)
				words.WriteByte(' ')
			}
		}
	}
	return words.String()
}

func unindex(ctx context.Context, tx *db.Tx, id string) error {
	indexed, err := tx.Affect(ctx, `DELETE FROM file_words WHERE workspace_id = :workspace AND file_id = ?`, id)
	if err != nil || indexed == 0 {
		return err
	}
	return search.DropText(ctx, tx, id)
}

// Source lets a search across kinds find the files that its caller may read.
func (s *Store) Source() search.Source {
	return search.Source{Kind: "files", Prefix: "file", Guard: readGuard, Find: s.find}
}

func (s *Store) find(ctx context.Context, r *handler.Request, q search.Query, before string, limit int) ([]search.Hit, error) {
	matches, terms := search.TextIDs(r.DB.Dialect(), q)
	var hits []search.Hit
	for {
		// The query leaves out most of what the caller may not read, and readable the rest.
		batch, err := db.All(ctx, r.DB, scan, selectFile+` AND id IN `+matches+` AND id < ?
			AND (? OR account_id = ? OR EXISTS (SELECT 1 FROM attachments WHERE file_id = files.id)) ORDER BY id DESC LIMIT ?`,
			terms, before, r.Caller.IsAdmin(), r.Caller.AccountID, batchSize)
		if err != nil {
			return nil, err
		}
		for _, f := range batch {
			if ok, err := s.readable(ctx, r, r.DB, f); err != nil {
				return nil, err
			} else if ok {
				detail, err := s.Describe(ctx, r, f)
				if err != nil {
					return nil, err
				}
				hits = append(hits, search.Hit{Kind: "files", ID: f.ID, Name: f.Name, Data: schema.Marshal(detail)})
			}
			if before = f.ID; len(hits) == limit {
				return hits, nil
			}
		}
		if len(batch) < batchSize {
			return hits, nil
		}
	}
}
