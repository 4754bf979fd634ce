package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"

	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/store/db"
)

// This file is how a second import adds nothing where there is no natural key:
// imported_rows remembers which record each such row became.

func digestOf(k *record.Kind, what, value string) string {
	sum := sha256.Sum256([]byte(k.Name + "\x00" + what + "\x00" + value))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// digest returns what a row is remembered by: its id, or else its values. It is "" if a key will find its record.
func (c *chunk) digest(d *draft) string {
	switch {
	case len(d.problems) > 0:
		return ""
	case c.hasOwnID(d):
		return digestOf(c.kind, "id", d.text(idField))
	case slices.ContainsFunc(c.keys, func(path string) bool { return d.values[path] != nil }):
		return ""
	}
	return digestOf(c.kind, "row", string(d.args().JSON()))
}

// hasOwnID reports whether a row has the id of a record of its kind, from this workspace or another.
func (c *chunk) hasOwnID(d *draft) bool {
	id := d.text(idField)
	return ids.Prefix(id) == c.kind.Prefix && ids.Valid(id)
}

// nameDigest stands for a record that was made for a reference to its name.
func nameDigest(k *record.Kind, name string) string { return digestOf(k, "name", entry(name)) }

const ofDigest = `FROM imported_rows WHERE workspace_id = :workspace AND digest = ?`

func (c *chunk) remember(ctx context.Context, digest string, r *record.Record) error {
	delete(c.unknown, digest)
	return c.tx.DB.ExecLater(ctx, `INSERT INTO imported_rows (workspace_id, digest, request_id, record_id)
		VALUES (:workspace, ?, ?, ?) ON CONFLICT DO NOTHING`, digest, c.tx.ID, r.ID())
}

// findUnknown notes which of some digests stand for no record, which saves a query for each.
func (c *chunk) findUnknown(ctx context.Context, digests []string) error {
	if len(digests) == 0 {
		return nil
	}
	for _, digest := range digests {
		c.unknown[digest] = true
	}
	known, err := db.All(ctx, c.tx.DB.Handle, db.Column[string], `SELECT digest FROM `+c.tx.DB.Among("imported_rows", "digest", ""), db.JSON(&digests))
	for _, digest := range known {
		delete(c.unknown, digest)
	}
	return err
}

// recall returns the live record that is remembered under a digest, or nil.
func (c *chunk) recall(ctx context.Context, k *record.Kind, digest string) (*record.Record, error) {
	if c.unknown[digest] {
		return nil, nil
	}
	ids, err := db.All(ctx, c.tx.DB.Handle, db.Column[string], `SELECT record_id `+ofDigest, digest)
	for _, id := range ids {
		if r, err := c.live(ctx, k, id); r != nil || err != nil {
			return r, err
		}
	}
	return nil, err
}

// claim is recall among the records that this import has not met yet, so that
// two identical rows are two records, on the first import and on every later one.
func (c *chunk) claim(ctx context.Context, digest string) (*record.Record, error) {
	for !c.unknown[digest] {
		var request, id string
		// Two ranges, where <> would step over all that this import has claimed.
		err := c.tx.DB.Row(ctx, `SELECT request_id, record_id `+ofDigest+` AND request_id < ?
			UNION ALL SELECT request_id, record_id `+ofDigest+` AND request_id > ? LIMIT 1`, digest, c.tx.ID, digest, c.tx.ID).Scan(&request, &id)
		if errors.Is(err, db.ErrNoRows) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if err := c.tx.DB.Exec(ctx, `DELETE `+ofDigest+` AND request_id = ? AND record_id = ?`, digest, request, id); err != nil {
			return nil, err
		}
		if r, err := c.live(ctx, c.kind, id); err != nil {
			return nil, err
		} else if r != nil {
			return r, c.remember(ctx, digest, r)
		}
	}
	return nil, nil
}

// live holds and returns the live record with the id, or returns nil.
func (c *chunk) live(ctx context.Context, k *record.Kind, id string) (*record.Record, error) {
	r, err := k.In(c.tx).Find(ctx, id)
	if err != nil || r == nil || r.Deleted() {
		return nil, err
	}
	return r, nil
}

// Erase is a [purge.Eraser]. It forgets the rows that the records came from.
func Erase(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	return tx.Exec(ctx, `DELETE FROM imported_rows WHERE workspace_id = :workspace AND record_id `+tx.InList(), db.JSON(&p.IDs))
}
