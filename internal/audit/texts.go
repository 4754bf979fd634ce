package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/store/db"
)

// History costs about what changed: each long text of a record is stored once, and the
// record's states have a reference in its place.

const (
	// longText is above the size of any name, by which a purge must know a record.
	longText = 3100
	// usualLongText is what a reader allows for one that it has yet to fetch.
	usualLongText   = 50_000
	referencePrefix = `{"$text":"`
)

var reference = regexp.MustCompile(regexp.QuoteMeta(referencePrefix) + `([0-9a-f]{32})"}`)

// Shorten stores the long texts of a state that is a record's, and returns it with references to them.
func Shorten(ctx context.Context, tx *db.Tx, state json.RawMessage) (json.RawMessage, error) {
	if len(state) < longText || !gjson.GetBytes(state, "custom_fields").Exists() && !gjson.GetBytes(state, "external_id").Exists() {
		return state, nil
	}
	record := gjson.ParseBytes(state)
	for _, fields := range []gjson.Result{record, record.Get("custom_fields")} {
		for _, value := range fields.ForEach {
			if value.Type != gjson.String || len(value.Raw) < longText {
				continue
			}
			digest := fmt.Sprintf("%.16x", sha256.Sum256([]byte(value.Raw)))
			err := tx.ExecLater(ctx, `INSERT INTO audit_texts (workspace_id, subject_id, digest, value) VALUES (:workspace, ?, ?, ?) ON CONFLICT DO NOTHING`,
				record.Get("id").Str, digest, value.Raw)
			if err != nil {
				return nil, err
			}
			state = bytes.Replace(state, []byte(`":`+value.Raw), []byte(`":`+referencePrefix+digest+`"}`), 1)
		}
	}
	return state, nil
}

// Expand puts a record's long texts back into states of it, or into parts of those.
func Expand(ctx context.Context, h db.Handle, subjectID string, states ...*json.RawMessage) (err error) {
	for _, state := range states {
		if !bytes.Contains(*state, []byte(referencePrefix)) {
			continue
		}
		*state = reference.ReplaceAllFunc(*state, func(found []byte) []byte {
			text := string(found) // which stays if it only looks like a reference
			failure := h.Row(ctx, `SELECT value FROM audit_texts WHERE subject_id = ? AND digest = ? AND workspace_id = :workspace`,
				subjectID, string(reference.FindSubmatch(found)[1])).Scan(&text)
			if !errors.Is(failure, db.ErrNoRows) {
				err = errors.Join(err, failure)
			}
			return []byte(text)
		})
	}
	return err
}
