package record

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Files is what the engine needs of the stored files.
type Files interface {
	// MayLink reports whether the caller may put a file in a field.
	MayLink(ctx context.Context, tx *handler.Tx, fileID string) (bool, error)
	// Link attaches a file that a field names to its record, if it is still there.
	Link(ctx context.Context, tx *handler.Tx, fileID, recordID string) error
	// Move gives the files that are attached to one record to another.
	Move(ctx context.Context, tx *handler.Tx, from, to string) error
	// Reverses reports whether Reverse can take back changes of a type.
	Reverses(event string) bool
	// Reverse takes back a change to a file. After a conflict it has written nothing.
	Reverse(ctx context.Context, tx *handler.Tx, change handler.Change) error
}

// FileMoved is the type of the change that [Files.Move] records for each file.
const FileMoved = "file.moved"

// added returns the ids that a column has in one version and not in an earlier.
func (c *column) added(before, after *Record) []string {
	if c.ref == "" || before.values[c.at] == after.values[c.at] {
		return nil
	}
	had := before.texts(c)
	return slices.DeleteFunc(after.texts(c), func(id string) bool { return id == "" || slices.Contains(had, id) })
}

// checkReferences checks the references that a record has gained, and gives each
// account its id.
func (w *Writer) checkReferences(ctx context.Context, before, after *Record, earlier bool) (problems []fault.FieldError, err error) {
	for _, c := range w.kind.fields() {
		for _, given := range c.added(before, after) {
			id, err := w.resolve(ctx, c.ref, given, earlier)
			switch {
			case err != nil:
				return nil, err
			case id == "":
				problem, err := w.dangling(ctx, c, after, given)
				if problems = append(problems, problem); err != nil {
					return nil, err
				}
			case id != given:
				after.replace(c, given, id)
			}
		}
	}
	return problems, nil
}

// resolve returns the id of what a reference names, or "". It keeps a record from
// being deleted, merged or purged before this transaction's reference can be seen.
func (w *Writer) resolve(ctx context.Context, to, given string, earlier bool) (string, error) {
	var found bool
	var err error
	switch k := w.kind.engine.KindOf(given); {
	case w.relied[given] == to:
		return given, nil
	case to == schema.Accounts:
		id, err := Member(ctx, w.tx.DB.Handle, w.tx.Caller.AccountID, given)
		w.rely(id, to)
		return id, err
	case to == schema.Files && earlier:
		found = true
	case to == schema.Files:
		found, err = w.kind.engine.store.Files.MayLink(ctx, w.tx, given)
	case k == nil || to != schema.AnyRecord && to != k.Name:
	case w.relied[given] == k.Name:
		found = true
	default:
		err = w.tx.DB.Row(ctx, `SELECT deleted_at IS NULL OR ? FROM `+k.sql.table+` WHERE workspace_id = :workspace AND id = ?`+w.tx.DB.ForShare(),
			earlier, given).Scan(&found)
	}
	if !found && (err == nil || errors.Is(err, db.ErrNoRows)) {
		return "", nil
	}
	return given, err
}

// rely notes that an id names a member, or a live record of a kind.
func (w *Writer) rely(id, what string) {
	if w.relied == nil {
		w.relied = map[string]string{}
	}
	w.relied[id] = what
}

// dangling is the problem with a reference that names nothing.
func (w *Writer) dangling(ctx context.Context, c *column, r *Record, id string) (problem fault.FieldError, err error) {
	path, target := c.path, "a record"
	if c.class == list {
		path += "[" + strconv.Itoa(slices.Index(r.texts(c), id)) + "]"
	}
	switch to := w.kind.engine.Kind(c.ref); {
	case c.ref == schema.Accounts:
		return fault.Field(path, "must be the id or username of an account in this workspace, or me"), nil
	case c.ref == schema.Files:
		return fault.Field(path, "must be the id of a file that you have uploaded or made"), nil
	case to != nil:
		target = to.aNoun()
	}
	problem = fault.Field(path, "must be the id of %s in this workspace", target)
	if k := w.kind.engine.KindOf(id); k != nil && (c.ref == k.Name || c.ref == schema.AnyRecord) && w.tx.May(k.Op("get")) {
		problem.Suggestion, err = k.survivor(ctx, w.tx.DB.Handle, id)
	}
	return problem, err
}

// attachFiles attaches to a record the files that its fields have gained, so that
// they are kept, and whoever may read the record may read them.
func (w *Writer) attachFiles(ctx context.Context, before, after *Record) error {
	for _, c := range w.kind.fields() {
		if c.ref != schema.Files {
			continue
		}
		for _, id := range c.added(before, after) {
			if err := w.kind.engine.store.Files.Link(ctx, w.tx, id, after.ID()); err != nil {
				return err
			}
		}
	}
	return nil
}
