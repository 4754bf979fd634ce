package record

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A step reverses one event. Its kind is nil if there is nothing to do.
type step struct {
	kind *Kind
	// from is the record as the event left it, and to is what it must become.
	from, to *Record
	// first means that the request had not changed the record before.
	first bool
	// If from and to are nil, the event moved a file instead: from was to is.
	was, is attachment
}

// step reads an event, and checks the caller's right to reverse it.
func (u undo) step(r *handler.Request, e event, p *progress) (s step, err error) {
	p.Last, p.Seen = e.id, p.Seen+1
	if e.typ == fileMoved {
		err = errors.Join(json.Unmarshal([]byte(e.before), &s.was), json.Unmarshal([]byte(e.after), &s.is))
		s.kind = u.engine.KindOf(s.is.RecordID)
		return s, err
	}
	k := u.engine.KindOf(e.subject)
	if k == nil || !slices.Contains(recordEvents, strings.TrimPrefix(e.typ, k.Noun+".")) {
		if !slices.Contains(p.Report.Kept, e.typ) {
			p.Report.Kept = append(p.Report.Kept, e.typ)
		}
		return s, nil
	}
	if e.after == "" {
		return s, purgedSince(e.subject)
	}
	s = step{kind: k, from: k.blank(), to: k.blank(), first: e.first}
	if err := s.from.load(k.columns, json.RawMessage(e.after)); err != nil {
		return s, err
	}
	if e.before == "" {
		s.to = s.from.clone()
	} else if err := s.to.load(k.columns, json.RawMessage(e.before)); err != nil {
		return s, err
	}
	if e.before == "" || s.to.Deleted() && !s.from.Deleted() {
		*s.to.tail(deletedAt) = r.Now.UnixMilli()
	}
	verb, _ := transition(s.from, s.to)
	return s, r.Permit(k.Right(verb))
}

func purgedSince(id string) error {
	return fault.Newf(fault.Conflict, "%s has been purged, so the request cannot be undone.", id).
		WithRemediation("Change the request's other records one by one; a purged record cannot come back.")
}

// due reports whether the step is still to be taken, given the record as it
// is now, which is nil if it is gone.
func (s step) due(now *Record, p *progress) (bool, error) {
	switch {
	case now == nil:
		return false, purgedSince(s.from.ID())
	case now.same(s.from):
		return true, nil
	case now.same(s.to) && s.first: // else the steps to come would go through an edit
		p.Already = &stale{now.ID(), now.Version()}
		return false, nil
	default:
		return false, fault.StaleVersion(now.ID(), now.Version()).
			WithRemediation("Undo the later change to %s first, or edit the record by hand; activity.timeline shows its changes.", now.ID())
	}
}

func (s step) apply(ctx context.Context, w *Writer, p *progress) error {
	if s.from == nil {
		return w.moveAttachment(ctx, s.is, s.was.RecordID)
	}
	locked, err := w.Find(ctx, s.from.ID())
	if err != nil {
		return err
	}
	if due, err := s.due(locked, p); !due {
		return err
	}
	p.note(locked.ID(), s.from, s.to)
	_, err = w.revert(ctx, locked, s.to)
	return err
}

// precheck is [step.apply] without the change. Only the request's final change
// to a record can be compared with what is stored.
func (s step) precheck(ctx context.Context, h db.Handle, final bool, p *progress) error {
	if final {
		now, err := s.kind.one(ctx, h, s.kind.sql.byID, s.from.ID())
		if err != nil {
			return err
		}
		if due, err := s.due(now, p); !due {
			return err
		}
	}
	p.note(s.from.ID(), s.from, s.to)
	return nil
}
