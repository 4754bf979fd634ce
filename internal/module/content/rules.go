package content

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The status and the events of a record that the public sees.
const published, unpublished = "published", "unpublished"

// Trait returns the rules of publishing kinds. By them, whatever makes a record's status
// published, or sets its publish_at, publishes it and needs that right: an update, an
// import or an undo too.
func (m *Module) Trait() record.Trait {
	return record.Trait{Events: []string{published, unpublished}, Complete: completeSlug, Guard: permitPublishing, Then: m.syncRevisions}
}

var slugForm = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}\p{M}_.-]*$`)

func completeSlug(r *record.Record) (schema.Args, error) {
	slug := r.Text(record.SlugField)
	if slug == "" {
		words := fmt.Sprintf("%.80s", strings.Join(search.Words(r.Text(r.Kind.Title)), "-"))
		slug = cmp.Or(strings.TrimRight(words, "-"), strings.ToLower(rand.Text()[:10]))
	}
	if !slugForm.MatchString(slug) || utf8.RuneCountInString(slug) > 200 {
		problem := fault.Field(record.SlugField, "must be at most 200 letters, digits, hyphens, dots and underscores, and begin with a letter or a digit")
		problem.Suggestion = strings.Join(search.Words(slug), "-")
		return nil, fault.InvalidFields(problem)
	}
	return schema.Args{record.SlugField: schema.Marshal(slug)}, nil
}

func isPublished(r *record.Record) bool {
	return r.Text(record.StatusField) == published && !r.Deleted()
}

// reschedules reports whether a change gives a live record another publish_at.
func reschedules(before, after *record.Record) bool {
	return after != nil && after.Text(record.PublishAtField) != before.Text(record.PublishAtField)
}

// byOperation marks the context of this package's own changes, which see to the revisions themselves.
type byOperation struct{}

func ownChange(ctx context.Context) context.Context {
	return context.WithValue(ctx, byOperation{}, true)
}

func permitPublishing(ctx context.Context, tx *handler.Tx, before, after *record.Record) error {
	switch k := cmp.Or(after, before).Kind; {
	case ctx.Value(byOperation{}) != nil:
		return nil
	case isPublished(before) && !isPublished(after):
		return tx.Permit(k.Op("unpublish"))
	case isPublished(after) && !isPublished(before):
		return cmp.Or(tx.Permit(k.Op("publish")), slugIsFree(ctx, tx, after, after.Text(record.SlugField)))
	case reschedules(before, after):
		return tx.Permit(k.Op("publish"))
	}
	return nil
}

// syncRevisions brings a record's revisions into line with a change that no operation of this package made.
func (m *Module) syncRevisions(ctx context.Context, tx *handler.Tx, before, after *record.Record) (err error) {
	switch {
	case ctx.Value(byOperation{}) != nil:
		return nil
	case isPublished(before) && !isPublished(after):
		err = takeDown(ctx, tx, before)
	case isPublished(after) && before != nil && before.Deleted() && before.Text(record.StatusField) == published:
		err = promote(ctx, tx, after, "past") // and not the edits that were never published
	case isPublished(after) && !isPublished(before):
		err = cmp.Or(snapshot(ctx, tx, after, tx.Now), promote(ctx, tx, after, "scheduled"))
	}
	switch at := publishAt(after); {
	case err != nil || after != nil && !reschedules(before, after):
		return err
	case at.IsZero():
		return unschedule(ctx, tx, before.ID())
	default:
		return m.schedule(ctx, tx, after, at)
	}
}

// publishAt returns the zero time for a record that has none, or is nil.
func publishAt(r *record.Record) time.Time {
	at, _ := time.Parse(time.RFC3339, r.Text(record.PublishAtField))
	return at
}

func takeDown(ctx context.Context, tx *handler.Tx, r *record.Record) error {
	tx.Record(handler.Change{Type: r.Kind.Noun + "." + unpublished, SubjectID: r.ID(), Guard: r.Kind.Op("get")})
	return withdraw(ctx, tx, r.ID())
}

func (m *Module) schedule(ctx context.Context, tx *handler.Tx, r *record.Record, at time.Time) error {
	// So that a rule about publishing holds this, as it would the publishing itself.
	tx.Record(handler.Change{Type: r.Kind.Noun + ".scheduled", SubjectID: r.ID(), Guard: r.Kind.Op("get"), Via: r.Kind.Op("publish")})
	return cmp.Or(snapshot(ctx, tx, r, at), m.due.Enqueue(ctx, tx.DB, r.ID(), queue.Options{Key: r.ID(), At: at}))
}

// publishDue makes live the revision whose time has come, if it is still scheduled.
func (m *Module) publishDue(ctx context.Context, t *queue.Task[string]) error {
	return m.Audit.WriteAsSystem(ctx, t.Workspace, "content.publish", func(tx *handler.Tx) error {
		k := record.Within(tx).KindOf(t.Args)
		if k == nil {
			return nil
		}
		w := k.In(tx).Implicit()
		locked, err := w.Find(ctx, t.Args)
		if err = cmp.Or(err, t.Finish(ctx, tx.DB)); err != nil || locked == nil || locked.Deleted() {
			return err
		}
		if err := promote(ctx, tx, locked, "scheduled"); errors.Is(err, db.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		_, err = w.Update(ownChange(ctx), locked, withStatus(published))
		return err
	})
}

// withStatus is the update that gives a record a status, and no time to be published at.
func withStatus(status string) schema.Args {
	return schema.Args{record.StatusField: schema.Marshal(status), schema.ClearField: schema.Marshal([]string{record.PublishAtField})}
}
