package file

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxWordBytes bounds a file's distinct words: about 100,000 of them.
const maxWordBytes = 1 << 20

// Index makes a file findable by a text that was read in it, besides its name,
// its tags and whatever was read before.
func Index(ctx context.Context, tx *db.Tx, id, text string) error {
	f, err := lock(ctx, tx, id)
	if err != nil {
		return err
	}
	return reindex(ctx, tx, f, text)
}

// MarkCopy notes that a file is another form of the original, such as a scan's
// searchable copy, so that a search finds the two as one.
func MarkCopy(ctx context.Context, tx *db.Tx, id, original string) error {
	return tx.Exec(ctx, `UPDATE files SET document = (SELECT document FROM files WHERE workspace_id = :workspace AND id = ?)
		WHERE workspace_id = :workspace AND id = ?`, original, id)
}

// reindex adds a text to the words of a file that the transaction has locked, and
// brings its entry in the index up to date.
func reindex(ctx context.Context, tx *db.Tx, f File, text string) error {
	var known string
	err := tx.Row(ctx, `SELECT words FROM file_words WHERE workspace_id = :workspace AND file_id = ?`, f.ID).Scan(&known)
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return err
	}
	words := distinctWords(known, strings.ToValidUTF8(text, " "))
	if words != known {
		err = tx.Exec(ctx, `INSERT INTO file_words (workspace_id, file_id, words) VALUES (:workspace, ?, ?)
			ON CONFLICT (file_id) DO UPDATE SET words = excluded.words`, f.ID, words)
		if err != nil {
			return err
		}
	}
	return index(ctx, tx, f, words)
}

func index(ctx context.Context, tx *db.Tx, f File, words string) error {
	return search.PutText(ctx, tx, f.ID, f.Name+" "+strings.Join(f.Tags, " ")+" "+words)
}

// IndexNames makes findable the files that were stored by a release which did not
// index names.
func (s *Store) IndexNames(ctx context.Context) error {
	return s.processAll(ctx, func(tx *db.Tx, id string) error {
		f, err := lock(ctx, tx, id)
		if errors.Is(err, fault.NotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if err := tx.Exec(ctx, `UPDATE files SET name_key = ? WHERE workspace_id = :workspace AND id = ?`, nameKey(f.Name), id); err != nil {
			return err
		}
		return reindex(ctx, tx, f, "")
	}, `deleted_at IS NULL AND NOT borrowed AND NOT EXISTS (SELECT 1 FROM texts WHERE texts.workspace_id = files.workspace_id AND texts.id = files.id)`)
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
	if err := tx.Exec(ctx, `DELETE FROM file_words WHERE workspace_id = :workspace AND file_id = ?`, id); err != nil {
		return err
	}
	return search.DropText(ctx, tx, id)
}

// Source lets a search across kinds find the files that its caller may read.
func (s *Store) Source() search.Source {
	return search.Source{Kind: "files", Prefix: "file", Guard: readGuard, Find: s.find, Explain: explain}
}

// maxExplainedPages is how much of a file's text is gone through for a snippet.
const maxExplainedPages = 10

func explain(ctx context.Context, r *handler.Request, q search.Query, hits []*search.Hit) error {
	for _, hit := range hits {
		var info Info
		if err := json.Unmarshal(hit.Data, &info); err != nil {
			return err
		}
		pages, err := db.All(ctx, r.DB, db.Column[string], `SELECT body FROM file_pages WHERE workspace_id = :workspace AND file_id = ? AND number <= ? ORDER BY number`,
			hit.ID, maxExplainedPages)
		if err != nil {
			return err
		}
		hit.Detail = humanize.Bytes(uint64(info.Size)) + " · " + info.CreatedAt.In(r.Caller.Workspace.Zone()).Format(time.DateOnly)
		hit.Snippet = q.Snippet(append(pages, strings.Join(info.Tags, ", "), hit.Name)...)
	}
	return nil
}

// find gives one hit for each document, however many copies of it match.
func (s *Store) find(ctx context.Context, r *handler.Request, q search.Query, before string, limit int) ([]search.Hit, error) {
	matches, terms := search.TextIDs(r.DB.Dialect(), q)
	// The query leaves out most of what the caller may not read, and readable the rest.
	found := handler.Listing[File]{Select: selectFile + ` AND deleted_at IS NULL`}
	found.Where(`id IN `+matches, terms)
	found.Where(`(? OR shared OR account_id = ? OR `+isAttached+`)`, r.Caller.ReadsEveryones(), r.Caller.AccountID)
	var hits []search.Hit
	chosen := map[string]string{} // the copy that stands for each document
	for {
		batch, err := db.All(ctx, r.DB, scan, found.Select+` AND id < ? ORDER BY id DESC LIMIT ?`, append(slices.Clip(found.Args), before, batchSize)...)
		if err != nil {
			return nil, err
		}
		for _, f := range batch {
			if _, known := chosen[f.document]; !known {
				if chosen[f.document], err = s.bestCopy(ctx, r, found, f); err != nil {
					return nil, err
				}
			}
			if chosen[f.document] == f.ID {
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

const isAttached = `EXISTS (SELECT 1 FROM attachments WHERE file_id = files.id)`

// bestCopy returns the id of the copy of a found file that stands for all which were
// found and that the caller may read: an attached one, or else one that is kept, or
// else the oldest. It is empty if the caller may read none.
func (s *Store) bestCopy(ctx context.Context, r *handler.Request, found handler.Listing[File], f File) (string, error) {
	copies, several := []File{f}, false
	// Most files have no copy, and asking that costs less than searching again.
	err := r.DB.Row(ctx, `SELECT EXISTS (SELECT 1 FROM files WHERE workspace_id = :workspace AND document = ? AND deleted_at IS NULL AND id <> ?)`,
		f.document, f.ID).Scan(&several)
	if several {
		copies, err = db.All(ctx, r.DB, scan, found.Select+` AND document = ? ORDER BY `+isAttached+` DESC, expires_at IS NULL DESC, id`,
			append(slices.Clip(found.Args), f.document)...)
	}
	if err != nil {
		return "", err
	}
	for _, c := range copies {
		if ok, err := s.readable(ctx, r, r.DB, c); ok || err != nil {
			return c.ID, err
		}
	}
	return "", nil
}
