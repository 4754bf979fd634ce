package record

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A reversal takes the steps of an undo in one transaction or, without one, only
// previews them.
type reversal struct {
	undo
	request  *handler.Request
	progress *progress
	tx       *handler.Tx
	// previewed holds the records as the steps so far would leave them, when there is
	// no transaction.
	previewed map[string]*Record
	// passed holds the records at which a step found nothing to do.
	passed map[string]bool
}

func (r *reversal) reverse(ctx context.Context, h db.Handle, events []event) error {
	engine := Of(r.request)
	records, err := r.load(ctx, h, events)
	if err != nil {
		return err
	}
	for _, e := range events {
		_, verb, _ := strings.Cut(e.Type, ".")
		if k := engine.KindOf(e.SubjectID); k != nil && slices.Contains(recordEvents, verb) {
			records[e.SubjectID], err = r.reverseRecord(ctx, k, e, records[e.SubjectID])
		} else {
			err = r.reverseOther(ctx, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// load returns the records that events are about, and in a transaction holds them.
func (r *reversal) load(ctx context.Context, h db.Handle, events []event) (map[string]*Record, error) {
	ids, records, suffix := map[*Kind][]string{}, map[string]*Record{}, ""
	if r.tx != nil {
		suffix = r.tx.DB.ForUpdate()
	}
	for _, e := range events {
		if k := Of(r.request).KindOf(e.SubjectID); r.previewed[e.SubjectID] != nil {
			records[e.SubjectID] = r.previewed[e.SubjectID]
		} else if k != nil {
			ids[k] = append(ids[k], e.SubjectID)
		}
	}
	for k, ids := range ids {
		found, err := k.several(ctx, h, ids, suffix)
		if err != nil {
			return nil, err
		}
		for _, record := range found {
			records[record.ID()] = record
		}
	}
	return records, nil
}

// reverseRecord takes back one change to a record, which is nil if it is gone, and
// returns the record as that leaves it.
func (r *reversal) reverseRecord(ctx context.Context, k *Kind, e event, now *Record) (*Record, error) {
	if now == nil || e.After == nil {
		if r.policy != untouched {
			r.progress.skip(e, nil, "The record has been purged.")
			return now, nil
		}
		return nil, fault.Newf(fault.Conflict, "%s has been purged, so the request cannot be undone.", e.SubjectID).
			WithRemediation("Undo the rest with on_conflict set to skip; a purged record cannot come back.")
	}
	s, err := k.step(e)
	if err != nil || s.changesNothing() {
		return now, err
	}
	if err := r.request.Permit(k.Right(s.verb())); err != nil {
		return nil, err
	}
	next, edited := s.on(now, r.policy, r.request.Now.UnixMilli())
	switch changes := !next.same(now); {
	case r.policy == skip && len(edited) > 0:
		r.progress.skip(e, edited, "It has been edited since.")
	case len(edited) > 0 || changes && r.policy == untouched && r.passed[now.ID()]:
		return nil, r.conflict(now, edited)
	case !changes:
		if r.progress.Already = (&stale{now.ID(), now.Version()}); r.passed == nil {
			r.passed = map[string]bool{}
		}
		r.passed[now.ID()] = true
	}
	if next.same(now) {
		return now, nil
	}
	_, event := transition(now, next)
	if r.tx == nil {
		r.preview(e, event, now, next)
	} else if next, err = k.writer(r.tx).revert(ctx, now, next); err != nil {
		return now, r.refused(e, err)
	}
	r.progress.note(now.ID(), k.Noun, event)
	return next, nil
}

func (r *reversal) preview(e event, event string, now, next *Record) {
	if r.previewed[now.ID()] = next; e.Before == nil { // no event is older than its making
		delete(r.previewed, now.ID())
	}
	if r.request.Options.DryRun {
		r.work.Preview(changeOf(event, now, next))
	}
}

func (r *reversal) conflict(now *Record, edited []string) error {
	err := fault.StaleVersion(now.ID(), now.Version())
	if r.policy == untouched {
		return err.WithRemediation("Undo the later change to %s first, or send on_conflict as stop or skip to keep it and undo the other fields.", now.ID())
	}
	err.Message = now.ID() + " has been edited since, in " + strings.Join(edited, ", ") + "."
	return err.WithRemediation("Send on_conflict as skip to leave those fields as they are and undo the rest; with dry_run, that lists every conflict.")
}

// refused returns the error of a step, unless the undo is to go on without that step.
func (r *reversal) refused(e event, err error) error {
	isConflict := errors.Is(err, fault.Conflict) || errors.Is(err, fault.VersionConflict)
	if isConflict && r.policy == skip || errors.Is(err, errGuarded) && r.policy != untouched {
		r.progress.skip(e, nil, fault.From(err).Message)
		return nil
	}
	return err
}

// reverseOther takes back a change to a file, and notes any other as kept.
func (r *reversal) reverseOther(ctx context.Context, e event) error {
	files := Of(r.request).store.Files
	// A plain undo of a request leaves its files alone, but for those that a merge moved.
	if !files.Reverses(e.Type) || r.policy == untouched && e.Type != FileMoved {
		if !slices.Contains(r.progress.Report.Kept, e.Type) {
			r.progress.Report.Kept = append(r.progress.Report.Kept, e.Type)
		}
		return nil
	} else if r.tx == nil {
		return nil
	}
	had := len(r.tx.Changes)
	if err := files.Reverse(ctx, r.tx, e.Change); err != nil {
		return r.refused(e, err)
	}
	for _, change := range r.tx.Changes[had:] {
		if noun, event, _ := strings.Cut(change.Type, "."); change.Type != FileMoved {
			r.progress.note(change.SubjectID, noun, event)
		}
	}
	return nil
}

// A step is the reverse of one change to a record.
type step struct {
	// from is the record as the change left it, and to as it was, or nil if it was new.
	from, to *Record
	// known are the fields that the change's states speak of.
	known []*column
}

func (k *Kind) step(e event) (s step, err error) {
	if s.from, s.known, err = k.parse(e.After, e.at); err == nil && e.Before != nil {
		s.to, _, err = k.parse(e.Before, e.at)
	}
	return s, err
}

// deletes reports whether the step takes a record out of sight.
func (s step) deletes() bool { return s.to == nil || s.to.Deleted() && !s.from.Deleted() }

// verb is the right that the step needs.
func (s step) verb() string {
	if s.deletes() {
		return "delete"
	}
	return "update"
}

// on returns a record as the step would leave it, and the fields in which later
// edits stand in the way. Those it leaves as they are.
func (s step) on(now *Record, policy policy, at int64) (next *Record, edited []string) {
	next = now.clone()
	if s.deletes() && now.Deleted() {
		return next, nil
	}
	restores := s.to != nil && s.from.Deleted() && !s.to.Deleted()
	for _, c := range s.known {
		switch changed := s.to != nil && s.to.values[c.at] != s.from.values[c.at]; {
		case now.values[c.at] == s.from.values[c.at]:
			if changed {
				next.values[c.at] = s.to.values[c.at]
			}
		case changed && now.values[c.at] == s.to.values[c.at]:
		case changed || s.to == nil || policy == untouched:
			edited = append(edited, c.path)
		}
	}
	switch {
	case s.deletes() && len(edited) == 0:
		next.values[deletedAt] = at
	case restores:
		next.values[deletedAt] = nil
	case policy == untouched && now.Deleted() != s.from.Deleted():
		edited = append(edited, "deleted_at")
	}
	return next, edited
}

func (p *progress) note(id, noun, event string) {
	switch event {
	case "deleted":
		p.Report.Deleted++
	case "restored":
		p.Report.Restored++
	default:
		p.Report.Updated++
	}
	if len(p.Report.Changes) < maxListedChanges {
		p.Report.Changes = append(p.Report.Changes, Undone{id, noun + "." + event})
	}
}

func (p *progress) skip(e event, fields []string, reason string) {
	if p.Report.Skips++; len(p.Report.Skipped) < maxListedSkips {
		p.Report.Skipped = append(p.Report.Skipped, Skipped{Undone{e.SubjectID, e.Type}, fields, reason})
	}
}

// changesNothing reports whether the change was only to fields that an undo leaves alone.
func (s step) changesNothing() bool {
	differs := func(c *column) bool { return s.to.values[c.at] != s.from.values[c.at] }
	return s.to != nil && s.to.Deleted() == s.from.Deleted() && !slices.ContainsFunc(s.known, differs) && !s.to.same(s.from)
}
