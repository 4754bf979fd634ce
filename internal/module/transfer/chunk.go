package transfer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// previewRows is how many rows a dry run shows.
const previewRows = 5

// A chunk stores some rows of an import in one transaction.
type chunk struct {
	*importer
	tx     *handler.Tx
	writer *record.Writer
	// reached is the checkpoint so far.
	reached checkpoint
	// implied holds the ids of the records that stand for new names. They enter
	// the directories once the chunk is committed.
	implied map[*candidates]string
	// unknown holds digests under which no record is remembered.
	unknown map[string]bool
}

func (c *chunk) addAll(ctx context.Context, rows []tabular.Row) error {
	drafts := make([]*draft, len(rows))
	for i, row := range rows {
		drafts[i] = c.read(row, "")
		drafts[i].digest = c.digest(drafts[i])
	}
	if err := c.prefetch(ctx, drafts); err != nil {
		return err
	}
	for _, d := range drafts {
		if err := c.add(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// add stores a row, or counts it as failed. An error ends the import.
func (c *chunk) add(ctx context.Context, d *draft) error {
	outcome := record.Unchanged
	if c.dryRun && len(d.problems) == 0 && len(c.reached.Preview) < previewRows {
		c.reached.Preview = append(c.reached.Preview, d.args().JSON())
	}
	unseen, isRepeat := c.note(d, c.reached.Rows+1)
	if len(d.problems) == 0 && !isRepeat {
		var err error
		outcome, err = c.store(ctx, d)
		switch e := fault.From(err); {
		case err == nil:
		case e.Code == fault.ValidationFailed:
			for _, field := range e.FieldErrors {
				c.explain(d, field)
			}
		case e.Code == fault.Conflict:
			key, _ := errors.AsType[record.KeyError](err)
			c.explain(d, fault.FieldError{Field: cmp.Or(string(key), c.kind.Key, c.kind.Title), Message: e.Message})
		default:
			return err
		}
	}
	if len(d.problems) > 0 {
		for _, hash := range unseen {
			delete(c.seen, hash) // a later row may do better
		}
	}
	c.reached.count(d, outcome, c.maxProblems)
	return nil
}

// store finds the record that a row is about, and writes it. That is the one
// with the row's id, or else one of its keys, or else the one that the same row
// became in an earlier import.
func (c *chunk) store(ctx context.Context, d *draft) (record.Outcome, error) {
	var (
		stored *record.Record
		err    error
	)
	digest, hasID := d.digest, c.hasOwnID(d)
	if hasID {
		if stored, err = c.byID(ctx, d, digest); err != nil || len(d.problems) > 0 {
			return "", err
		}
	}
	if stored == nil && (c.kind.AppendOnly || d.assumesCurrency) { // the row means what its record makes of it
		if stored, err = c.byKey(ctx, d); err != nil {
			return "", err
		} else if stored != nil && !c.kind.AppendOnly {
			*d, stored = *c.read(d.row, stored.Text(c.kind.CurrencyPath())), nil
		}
	}
	if stored != nil {
		return c.revise(ctx, d, stored)
	}
	if !hasID && d.text(idField) != "" { // another program's
		d.unused = append(d.unused, d.origins[idField]...)
	}
	if !hasID && digest != "" {
		if stored, err = c.claim(ctx, digest); stored != nil || err != nil {
			return record.Unchanged, err
		}
	}
	delete(d.values, idField)
	unnamed, err := c.complete(ctx, d)
	if err != nil {
		return "", err
	}
	r, outcome, err := c.put(ctx, d)
	if r == nil || err != nil {
		return "", err
	}
	if unnamed && outcome == record.Created {
		c.reached.Unnamed++
	}
	if digest != "" {
		err = c.remember(ctx, digest, r)
	}
	return outcome, err
}

// byKey holds and returns the live record that has one of a row's keys, or returns nil.
func (c *chunk) byKey(ctx context.Context, d *draft) (*record.Record, error) {
	for _, path := range c.keys {
		if matched, err := c.writer.Match(ctx, path, d.text(path)); matched != nil || err != nil {
			return matched, err
		}
	}
	return nil, nil
}

// complete prepares a row whose keys match no record. It may be about a
// record that is so far only a name, or have no name of its own.
func (c *chunk) complete(ctx context.Context, d *draft) (unnamed bool, err error) {
	namePath := c.targets[0].path
	name := d.text(namePath)
	if name != "" && !c.profile.Implied {
		return false, nil
	}
	if matched, err := c.byKey(ctx, d); matched != nil || err != nil {
		return false, err
	}
	if name != "" {
		r, err := c.recall(ctx, c.kind, nameDigest(c.kind, name))
		if r != nil && r.Version() == 1 && (string(r.Value(externalID)) == "null" || d.values[externalID] == nil) {
			d.values[idField] = r.ID()
		}
		return false, err
	}
	for _, path := range c.profile.NameFrom {
		if text := d.text(path); text != "" && !ids.Valid(text) && (d.mentions[c.target(path)] == nil || !d.mentions[c.target(path)][0].holdsIDs) {
			d.set(namePath, firstLine(text), d.origins[path][0])
			return true, nil
		}
	}
	return false, nil
}

// put resolves a draft's references and writes it. The record is nil if the
// draft has problems.
func (c *chunk) put(ctx context.Context, d *draft) (r *record.Record, outcome record.Outcome, err error) {
	implied, err := c.resolve(ctx, d)
	if err != nil || len(d.problems) > 0 {
		return nil, "", err
	}
	if len(implied) > 0 {
		if err := c.precheck(ctx, d, implied); err != nil {
			return nil, "", err
		}
	}
	for _, t := range implied {
		if err := c.imply(ctx, d, t); err != nil {
			return nil, "", err
		}
	}
	return c.writer.Put(ctx, d.args())
}

// precheck finds what would refuse a row before any record is made for it, so that a
// refused row leaves none behind. A savepoint would too, at several times the cost.
func (c *chunk) precheck(ctx context.Context, d *draft, implied []*target) error {
	rest := draft{values: maps.Clone(d.values)}
	for _, t := range implied {
		delete(rest.values, t.path)
		m := c.toImply(d, t)
		if _, problems := m.directory.kinds[0].Fields[0].Check(t.path, schema.Marshal(m.text), schema.Lenient); len(problems) > 0 {
			return fault.InvalidFields(problems...)
		}
	}
	_, err := c.writer.Check(ctx, rest.args())
	return err
}

// firstLine returns the start of a text, short enough for a name.
func firstLine(text string) string {
	const longest = 320
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return strings.TrimSpace(line)
}
