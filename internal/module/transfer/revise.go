package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// This file is how the rows of an export come back.

// stamps holds the places of an export's own columns, by their names.
type stamps map[string]int

// The columns in which an export says what state each record was in.
const (
	versionStamp = "version"
	deletedStamp = "deleted_at"
)

func (s stamps) text(row tabular.Row, name string) string {
	if at, ok := s[name]; ok {
		return tabular.Trim(row.Cells[at].Text)
	}
	return ""
}

// outdated reports whether a row was exported before the record last changed.
func (s stamps) outdated(row tabular.Row, r *record.Record) bool {
	version, err := strconv.ParseInt(s.text(row, versionStamp), 10, 64)
	return err == nil && version < r.Version()
}

// byID returns the live record that has the row's id, or that an earlier import
// made of the one with that id.
func (c *chunk) byID(ctx context.Context, d *draft, digest string) (*record.Record, error) {
	own, err := c.writer.Find(ctx, d.text(idField))
	if err != nil || own != nil && !own.Deleted() {
		return own, err
	}
	if copied, err := c.recall(ctx, c.kind, digest); copied != nil || err != nil || own == nil {
		return copied, err
	}
	holder, err := c.writer.Match(ctx, c.kind.Key, d.text(c.kind.Key))
	if holder != nil {
		c.refuse(d, idField, d.origins[idField][0], fmt.Sprintf("is the id of a deleted %s, whose %s another has now; clear the cell to update that one", c.kind.Noun, c.kind.Key))
	}
	return nil, err
}

// revise updates a record from the cells that differ from what an export of it
// would hold. So an export comes back unchanged, even where reading it afresh
// would tidy a value or refuse one that was valid once.
func (c *chunk) revise(ctx context.Context, d *draft, stored *record.Record) (record.Outcome, error) {
	row := tabular.Row{Line: d.row.Line, Cells: slices.Clone(d.row.Cells)}
	values := valuesOf(stored.JSON())
	for _, t := range c.targets {
		// A field of many columns, or an amount in major units, must be read whole.
		if len(t.sources) != 1 || t.sources[0].Name != t.path || !c.tx.May(c.kind.Op("get")) {
			continue
		}
		at, value := t.sources[0].at, values[t.path]
		if slices.ContainsFunc(d.origins[t.path], func(origin int) bool { return origin != at && !row.Cells[origin].Blank() }) {
			continue // an earlier field was edited, and overflows into this list
		}
		if text := norm.NFC.String(row.Cells[at].Text); text == norm.NFC.String(cellOf(t.field, value).Text) || row.Cells[at].Type == tabular.Nested && sameJSON(text, value) {
			row.Cells[at] = tabular.Cell{}
		}
	}
	isStale := d.text(idField) == stored.ID() && c.stamps.outdated(d.row, stored)
	for _, t := range c.targets {
		for _, s := range t.sources {
			if t.carried && s.Name == t.path { // the export's own, which its reader may have rounded
				row.Cells[s.at] = tabular.Cell{}
			}
		}
	}
	*d = *c.read(row, cellOf(&schema.Field{}, values[c.kind.CurrencyPath()]).Text)
	if d.values[idField] = stored.ID(); len(d.values) == 1 || len(d.problems) > 0 {
		return record.Unchanged, nil
	}
	if c.kind.AppendOnly {
		return record.Unchanged, c.refuseEdits(ctx, d, values)
	}
	if isStale {
		return record.Unchanged, c.refuseStale(ctx, d, stored)
	}
	_, outcome, err := c.put(ctx, d)
	return outcome, err
}

// refuseEdits notes each value that differs from a record that cannot change.
func (c *chunk) refuseEdits(ctx context.Context, d *draft, values schema.Args) error {
	implied, err := c.resolve(ctx, d)
	if err != nil || len(d.problems) > 0 {
		return err
	}
	if changes, failure := c.writer.Check(ctx, d.args()); failure == nil && !changes && len(implied) == 0 {
		return nil // it is only spelt differently
	}
	for _, t := range c.targets {
		if value, ok := d.values[t.path]; ok && t.path != idField && !sameJSON(string(schema.Marshal(value)), values[t.path]) {
			c.refuse(d, t.path, d.origins[t.path][0], fmt.Sprintf("differs from the stored %s, which cannot be edited", c.kind.Noun))
		}
	}
	return nil
}

// refuseStale refuses a row that would overwrite an edit made since its export.
func (c *chunk) refuseStale(ctx context.Context, d *draft, stored *record.Record) error {
	implied, err := c.resolve(ctx, d)
	if err != nil || len(d.problems) > 0 {
		return err
	}
	changes := len(implied) > 0
	if !changes {
		changes, err = c.writer.Check(ctx, d.args())
	}
	if changes {
		c.refuse(d, versionStamp, c.stamps[versionStamp], fmt.Sprintf(
			"is out of date, for the %s is at version %d; export it again, or map this column to skip to overwrite it", c.kind.Noun, stored.Version()))
	}
	return err
}

func sameJSON(text string, value json.RawMessage) bool {
	var a, b any
	return json.Unmarshal([]byte(norm.NFC.String(text)), &a) == nil && json.Unmarshal(norm.NFC.Bytes(value), &b) == nil && reflect.DeepEqual(a, b)
}
