package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A key is a field in which no two live records agree: external_id, a declared
// natural key, or a defined field that is unique. An index of the table enforces
// the first two. For the last, a writer locks the value and then looks.

// keyValue returns a value as a key compares it.
func (k *Kind) keyValue(c *column, value any) any {
	switch s, isText := value.(string); {
	case c == k.key && isText:
		return strings.ToLower(s)
	case c.defined != nil && isText:
		return expression.LowerASCII(s)
	}
	return value
}

// claims reports whether a change makes a live record the holder of a key's value.
func claims(c *column, before, after *Record) bool {
	k := after.Kind
	return !after.Deleted() && after.values[c.at] != nil &&
		(before.Deleted() || k.keyValue(c, before.values[c.at]) != k.keyValue(c, after.values[c.at]))
}

// holder returns the live record that has a key's value, or nil. Suffix may lock it.
func (k *Kind) holder(ctx context.Context, h db.Handle, c *column, value any, suffix string) (*Record, error) {
	value = k.keyValue(c, value)
	// PostgreSQL may take an index that begins with the workspace for as good as the key's own. The || hides those.
	where := condition{sql: h.Dialect().Pick(`workspace_id`, `workspace_id || ''`) + ` = :workspace`}
	switch {
	case c == k.key:
		where = where.and(condition{`natural_key = ?`, []any{value}})
	case c.defined == nil && k.Own():
		where = where.and(condition{`kind = ? AND ` + c.Name + ` = ?`, []any{k.Prefix, value}})
	case c.defined == nil:
		where = where.and(condition{c.Name + ` = ?`, []any{value}})
	default:
		from, id := k.having(h.Dialect(), c, value)
		where = condition{`workspace_id = :workspace AND id ` + h.Dialect().Pick(`IN (`, `= ANY(ARRAY(`) + `SELECT ` + id + from.sql + h.Dialect().Pick(`)`, `))`), from.args}
	}
	candidates, err := db.All(ctx, h, k.scan, `SELECT `+k.sql.columns+` FROM `+k.sql.table+` WHERE `+where.sql+` AND deleted_at IS NULL`+suffix, where.args...)
	if err != nil {
		return nil, err
	}
	for _, r := range candidates {
		if k.keyValue(c, r.values[c.at]) == value {
			return r, nil
		}
	}
	return nil, nil
}

// claimDefinedKeys makes sure that a record can have its values of unique fields,
// and holds those until the transaction ends.
func (w *Writer) claimDefinedKeys(ctx context.Context, before, after *Record) error {
	for _, c := range w.kind.keys {
		if c.defined == nil || !claims(c, before, after) {
			continue
		}
		if err := w.tx.DB.Lock(ctx, fmt.Sprint(c.defined.ID, "/", w.kind.keyValue(c, after.values[c.at]))); err != nil {
			return err
		}
		if err := w.vacant(ctx, c, after); err != nil {
			return err
		}
	}
	return nil
}

// vacant returns a conflict if another record has r's value of a key.
func (w *Writer) vacant(ctx context.Context, c *column, r *Record) error {
	if r.values[c.at] == nil {
		return nil
	}
	holder, err := w.kind.holder(ctx, w.tx.DB.Handle, c, r.values[c.at], "")
	if err != nil || holder == nil || holder.ID() == r.ID() {
		return err
	}
	return w.kind.conflict(c, holder.ID())
}

// taken is the error for a record that an index of the table has refused.
func (w *Writer) taken(ctx context.Context, r *Record) error {
	for _, c := range w.kind.keys {
		if err := w.vacant(ctx, c, r); err != nil {
			return err
		}
	}
	return fault.Newf(fault.Conflict, "Another %s had one of this one's unique values a moment ago.", w.kind.Noun).WithRemediation("Try again.")
}

// A KeyError is the cause of a conflict over a key, and holds the key's path.
type KeyError string

func (e KeyError) Error() string { return "the " + string(e) + " is taken" }

// conflict is the error for a key's value that another record has. Errors are
// stored for tracing, so it does not repeat the value.
func (k *Kind) conflict(c *column, holder string) error {
	err := fault.Exists(holder, "Another %s has this %s.", k.Noun, c.path).WithCause(KeyError(c.path))
	if k.AppendOnly {
		return err.WithRemediation("Use the %s that existing_id names, or another %s.", k.Noun, c.path)
	}
	return err.WithRemediation("Update the %s that existing_id names, or use another %s; %s creates or updates in one call.", k.Noun, c.path, k.Op("upsert"))
}

// Match holds and returns the live record that has a value of the key with the
// path, or into which one that had it was merged, or returns nil.
func (w *Writer) Match(ctx context.Context, path, value string) (*Record, error) {
	if path == "" || value == "" {
		return nil, nil
	}
	r, _, err := w.match(ctx, w.kind.column(path), schema.Marshal(value))
	return r, err
}

func (w *Writer) match(ctx context.Context, c *column, data json.RawMessage) (r *Record, byMerge bool, err error) {
	if err := w.begin(ctx); err != nil {
		return nil, false, err
	}
	probe := w.kind.blank()
	if data, _ = c.optional().Check(c.path, data, schema.Lenient); data == nil { // what is wrong with it is found in its turn
		return nil, false, nil
	}
	if err := w.set(probe, c, data); err != nil || probe.values[c.at] == nil || probe.respell() != nil {
		return nil, false, err
	}
	if r, err = w.kind.holder(ctx, w.tx.DB.Handle, c, probe.values[c.at], w.tx.DB.ForUpdate()); r != nil || err != nil {
		return r, false, err
	}
	r, err = w.matchMerged(ctx, c, probe)
	return r, r != nil, err
}

// matchField is the input that says which key an upsert goes by.
const matchField = "match_on"

// given returns what an input has for a column.
func (c *column) given(args schema.Args) json.RawMessage {
	if c.nested {
		return members(args[customFields.Name])[c.Name]
	}
	return args[c.Name]
}

// matchAny holds and returns the live record that an input names by any of its
// keys, or returns nil. It also returns the input that is to be applied to it.
func (w *Writer) matchAny(ctx context.Context, args schema.Args) (*Record, schema.Args, error) {
	only := unquote(args[matchField])
	for _, c := range w.kind.keys {
		if isEmpty(c.given(args)) || only != "" && only != c.path {
			continue
		}
		r, byMerge, err := w.match(ctx, c, c.given(args))
		switch {
		case err != nil:
			return nil, nil, err
		case r == nil:
			continue
		case only == "" && c.at != externalID && r.values[externalID] != nil && !isEmpty(args[commonColumns[externalID].Name]):
			return nil, nil, w.kind.conflict(c, r.ID()) // the other system holds it to be another record
		}
		if byMerge || w.blind() && !c.nested {
			args = maps.Clone(args) // so that the survivor keeps its own, and a key alone is no change
			delete(args, c.Name)
		}
		return r, args, nil
	}
	return nil, args, nil
}

// needKey refuses an upsert that gives nothing to match by.
func (k *Kind) needKey(args schema.Args) error {
	wanted := k.keys
	if only := unquote(args[matchField]); only != "" {
		path, problem := schema.Choose(matchField, only, k.Keys())
		if problem != nil {
			return fault.InvalidFields(*problem)
		}
		args[matchField], wanted = schema.Marshal(path), []*column{k.column(path)}
	}
	for _, c := range wanted {
		if !isEmpty(c.given(args)) {
			return nil
		}
	}
	if len(wanted) == 1 {
		return fault.InvalidFields(fault.Field(wanted[0].path, "is required"))
	}
	problem := fault.Field(wanted[1].path, "is required")
	return fault.InvalidFields(problem).WithRemediation("Give one of the fields by which %s matches: %s.", k.Op("upsert"), strings.Join(k.Keys(), ", "))
}

// Upsert updates the live record that has one of the keys in args, or else creates
// one. Upserts that race for one key make one record.
func (w *Writer) Upsert(ctx context.Context, args schema.Args) (*Record, Outcome, error) {
	for try := 1; ; try++ {
		locked, rest, err := w.matchAny(ctx, args)
		if err != nil {
			return nil, "", err
		} else if locked != nil {
			return w.revise(ctx, locked, rest)
		}
		r, err := w.Create(ctx, args)
		if try == 2 || !errors.Is(err, fault.Conflict) { // else the key has been taken meanwhile
			return r, Created, err
		}
	}
}
