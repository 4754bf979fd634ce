package content

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/markdown"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Revision is a record as it was when someone published it.
type Revision struct {
	Number    int             `json:"revision"`
	Status    string          `json:"status" is:"enum=live|scheduled|past" doc:"The public sees the one that is live."`
	Slug      string          `json:"slug"`
	AccountID string          `json:"account_id" doc:"Who published it."`
	PublishAt time.Time       `json:"publish_at" doc:"When it went live, or will."`
	CreatedAt time.Time       `json:"created_at"`
	Record    json.RawMessage `json:"record"`
}

const (
	ofRecord        = ` WHERE workspace_id = :workspace AND record_id = ?`
	selectRevisions = `SELECT number, status, slug, account_id, publish_at, created_at, record FROM revisions` + ofRecord
)

func scanRevision(row db.Scanner) (r Revision, err error) {
	err = row.Scan(&r.Number, &r.Status, &r.Slug, &r.AccountID, &r.PublishAt, &r.CreatedAt, db.JSON(&r.Record))
	return r, err
}

// snapshot stores a record as the revision that is to go live at a time, in place of any that was waiting.
func snapshot(ctx context.Context, tx *handler.Tx, r *record.Record, at time.Time) error {
	if err := unschedule(ctx, tx, r.ID()); err != nil {
		return err
	}
	var last int
	var place string
	var first time.Time
	err := tx.DB.Row(ctx, `SELECT max(number), min(place), min(publish_at) FROM revisions`+ofRecord, r.ID()).Scan(db.Null(&last), db.Null(&place), &first)
	if err != nil {
		return err
	} else if last == 0 {
		place, first = ids.Floor("pub", at)+r.ID(), at
	}
	public, files := publicForm(r, tx.Caller.Workspace.Slug, first, at)
	return tx.DB.Exec(ctx, `INSERT INTO revisions (workspace_id, record_id, number, kind, slug, status, record, public, files, place, account_id, created_at, publish_at)
		VALUES (:workspace, ?, ?, ?, ?, 'scheduled', ?, ?, ?, ?, ?, ?, ?)`,
		r.ID(), last+1, r.Kind.Name, r.Text(record.SlugField), string(r.JSON()), string(public), string(schema.Marshal(files)), place, tx.Caller.AccountID, tx.Now, at)
}

// publicForm returns what strangers are given of a record, and the ids of its files. It
// leaves out whatever names another record or an account.
func publicForm(r *record.Record, workspace string, first, latest time.Time) (json.RawMessage, []string) {
	shown, files := schema.Args{}, []string{}
	derived := schema.Args{"id": schema.Marshal(r.ID()), "published_at": schema.Marshal(first), "updated_at": schema.Marshal(latest)}
	for _, f := range r.Kind.Definition.Live() {
		if f.Type == record.Reference || f.Type == record.Account || f.Name == record.PublishAtField {
			continue
		}
		shown[f.Name] = r.Value(f.Name)
		switch {
		case f.Type == record.LongText && !f.Many:
			derived[f.Name+"_html"] = schema.Marshal(markdown.HTML(r.Text(f.Name)))
		case f.Type == record.File:
			urls := []string{}
			for _, id := range gjson.ParseBytes(shown[f.Name]).Array() {
				files, urls = append(files, id.Str), append(urls, path.Join("/public", workspace, r.Kind.Name, r.Text(record.SlugField), "files", id.Str))
			}
			if stem, many := strings.CutSuffix(f.Name, "_ids"); many {
				derived[stem+"_urls"] = schema.Marshal(urls)
			} else if len(urls) > 0 {
				derived[strings.TrimSuffix(f.Name, "_id")+"_url"] = schema.Marshal(urls[0])
			}
		}
	}
	maps.Copy(shown, derived) // so that no field of a user's can pass for safe HTML
	shown[record.StatusField] = schema.Marshal(published)
	return shown.JSON(), files
}

func unschedule(ctx context.Context, tx *handler.Tx, id string) error {
	return tx.DB.Exec(ctx, `DELETE FROM revisions`+ofRecord+` AND status = 'scheduled'`, id)
}

// withdraw takes a record's live revision out of sight.
func withdraw(ctx context.Context, tx *handler.Tx, id string) error {
	return tx.DB.Exec(ctx, `UPDATE revisions SET status = 'past'`+ofRecord+` AND status = 'live'`, id)
}

// promote makes live a record's newest revision with a status.
func promote(ctx context.Context, tx *handler.Tx, r *record.Record, status string) error {
	revision, err := scanRevision(tx.DB.Row(ctx, selectRevisions+` AND status = ? ORDER BY number DESC LIMIT 1`, r.ID(), status))
	if err = cmp.Or(err, slugIsFree(ctx, tx, r, revision.Slug), withdraw(ctx, tx, r.ID())); err != nil {
		return err
	}
	tx.Record(handler.Change{Type: r.Kind.Noun + "." + published, SubjectID: r.ID(), Guard: r.Kind.Op("get"), After: revision.Record})
	return tx.DB.Exec(ctx, `UPDATE revisions SET status = 'live'`+ofRecord+` AND number = ?`, r.ID(), revision.Number)
}

// slugIsFree refuses a slug under which another record is still public, though that has another by now.
func slugIsFree(ctx context.Context, tx *handler.Tx, r *record.Record, slug string) error {
	var holder string
	err := tx.DB.Row(ctx, `SELECT max(record_id) FROM revisions WHERE workspace_id = :workspace AND kind = ? AND slug = ? AND status = 'live' AND record_id <> ?`,
		r.Kind.Name, slug, r.ID()).Scan(db.Null(&holder))
	if err != nil || holder == "" {
		return err
	}
	return fault.Exists(holder, "Another %s is published under this slug.", r.Kind.Noun).WithRemediation("Publish that one again under its new slug, or unpublish it.")
}
