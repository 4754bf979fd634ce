package file

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/bureauhq/bureau/internal/store/db"
)

// PageBytes is the most text in one page: about 6,000 tokens of English.
const PageBytes = 24_000

// A Reading says how a file's text was found.
type Reading struct {
	// Language is what OCR was told to expect, and OCR whether it was used.
	Language string
	OCR      bool
	Pages    int
	Warnings []string
}

// SaveText keeps the text of a file in place of any earlier one, and makes the file
// findable by it.
func SaveText(ctx context.Context, tx *db.Tx, id, text string, how Reading) error {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if err := Index(ctx, tx, id, text); err != nil {
		return err
	}
	if err := dropText(ctx, tx, id); err != nil {
		return err
	}
	pages := paginate(text)
	for i, page := range pages {
		if err := tx.Exec(ctx, `INSERT INTO file_pages (workspace_id, file_id, number, body) VALUES (:workspace, ?, ?, ?)`, id, i+1, page); err != nil {
			return err
		}
	}
	return tx.Exec(ctx, `INSERT INTO file_texts (workspace_id, file_id, language, pages, ocr, warnings) VALUES (:workspace, ?, ?, ?, ?, ?)`,
		id, how.Language, len(pages), how.OCR, db.JSON(&how.Warnings))
}

// LoadText returns one page of a file's kept text, which is empty past the last.
// The reading is nil if no text is kept.
func LoadText(ctx context.Context, h db.Handle, id string, page int) (text string, how *Reading, err error) {
	how = new(Reading)
	err = h.Row(ctx, `SELECT language, pages, ocr, warnings, body FROM file_texts t LEFT JOIN file_pages p ON p.file_id = t.file_id AND number = ?
		WHERE t.workspace_id = :workspace AND t.file_id = ?`, page, id).Scan(&how.Language, &how.Pages, &how.OCR, db.JSON(&how.Warnings), db.Null(&text))
	if errors.Is(err, db.ErrNoRows) {
		return "", nil, nil
	}
	return text, how, err
}

func dropText(ctx context.Context, tx *db.Tx, id string) error {
	if err := tx.Exec(ctx, `DELETE FROM file_pages WHERE workspace_id = :workspace AND file_id = ?`, id); err != nil {
		return err
	}
	return tx.Exec(ctx, `DELETE FROM file_texts WHERE workspace_id = :workspace AND file_id = ?`, id)
}

// paginate cuts a text into at least one page, which join to give it again. Each
// ends with a printed page, a paragraph, a line or a word if its last third has one.
func paginate(text string) (pages []string) {
	for len(text) > PageBytes {
		end := PageBytes
		for !utf8.RuneStart(text[end]) {
			end--
		}
		for _, gap := range []string{"\f", "\n\n", "\n", " "} {
			if at := strings.LastIndex(text[:end], gap); at > PageBytes*2/3 {
				end = at + len(gap)
				break
			}
		}
		pages, text = append(pages, text[:end]), text[end:]
	}
	return append(pages, text)
}
