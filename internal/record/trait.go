package record

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Trait is what a module adds to those of a workspace's own kinds that ask for it.
// Its rules are like [Rules], on records of any shape. Before and after may be nil, and
// before may be deleted.
type Trait struct {
	// Events are recorded by its rules, beside the engine's.
	Events []string
	// Complete returns values for fields of a record that is about to be stored.
	Complete    func(r *Record) (schema.Args, error)
	Guard, Then func(ctx context.Context, tx *handler.Tx, before, after *Record) error
}

func (t Trait) give(k *Kind) {
	k.MoreEvents = t.Events
	k.guard = func(ctx context.Context, w *Writer, before, after *Record) error {
		return t.Guard(ctx, w.tx, before, after)
	}
	k.then = func(ctx context.Context, w *Writer, before, after *Record) error {
		return t.Then(ctx, w.tx, before, after)
	}
	k.complete = func(_ context.Context, w *Writer, _, after *Record) error {
		values, err := t.Complete(after)
		for name, value := range values {
			err = errors.Join(err, w.set(after, k.column(name), value))
		}
		return err
	}
}

// The fields of a kind that is defined with publishing.
const (
	SlugField      = "slug"
	StatusField    = "status"
	PublishAtField = "publish_at"
)

// PublishingFields returns those that publishing adds to a kind, and that cannot be changed.
func PublishingFields() []FieldSpec {
	return []FieldSpec{
		{Name: SlugField, Type: Text, Unique: true, About: "The last part of its public address. By default it is made of the title."},
		{
			Name: StatusField, Type: Choice, Choices: []string{"draft", "review", "published", "archived"}, Default: schema.Marshal("draft"), Required: true, Indexed: true,
			About: "The public sees it only while it is published.",
		},
		{Name: PublishAtField, Type: Time, About: "When it is to be published, as it is when this is set."},
	}
}

// Revert gives a locked record the data of a state in which it was at some time, but
// for the fields with some paths.
func (w *Writer) Revert(ctx context.Context, locked *Record, state json.RawMessage, at time.Time, except ...string) (*Record, error) {
	earlier, known, err := w.kind.parse(state, at)
	if err != nil {
		return nil, err
	}
	next := locked.clone()
	for _, c := range known {
		if !slices.Contains(except, c.path) {
			next.values[c.at] = earlier.values[c.at]
		}
	}
	return w.revert(ctx, locked, next)
}
