package supervise

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

// An approval lists up to maxListed changes that a rule holds, and as many others,
// within maxListedBytes of each.
const maxListed, maxListedBytes = 100, 1 << 20

// A Change is one thing that a call would do.
type Change struct {
	Type   string          `json:"type" doc:"Such as contact.updated."`
	ID     string          `json:"id" doc:"What would change. A new record gets another id in the end."`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
	Held   bool            `json:"held" doc:"Whether a rule is about this very change."`
}

// A Preview is what a call would do, without any record's data. It is a stored format.
type Preview struct {
	// Why is the clause that says why a person is asked.
	Why     string         `json:"why"`
	Records int            `json:"records"`
	Counts  map[string]int `json:"counts"`
	// Digest covers the types of the changes and the state of all that they found.
	Digest uint64 `json:"digest,string"`
	// Guards maps each type of change to the operation that reads its subject.
	Guards map[string]string `json:"guards"`
	// Operations are all that the call amounts to, and Permits those that it needed.
	Operations []string `json:"operations"`
	Permits    []string `json:"permits,omitempty"`
	// OnlyRecords means that every change is to a record.
	OnlyRecords bool `json:"only_records"`
	// LookedUp maps the ids of subjects whose change had no state to the hash of the
	// state that was read for them.
	LookedUp map[string]uint64 `json:"looked_up,omitempty"`
}

// A tally judges the changes of one call, which may come in several transactions.
type tally struct {
	Preview
	request *handler.Request
	rules   []*rule
	effects map[string]effect
	// touched holds the hash of each subject so far, and earlier those of a job's
	// chunks that have committed.
	touched, earlier map[uint64]bool
	// found, if not nil, gathers the hash of each state that a change found.
	found map[uint64]bool
	// unexpected is a subject whose state is not in expected, unless that is nil.
	expected   map[uint64]bool
	unexpected string

	listed      []Change
	plain, rule listedSize
}

// listedSize counts what has been listed.
type listedSize struct{ changes, bytes int }

func (r *listedSize) take(c handler.Change) bool {
	fits := r.changes < maxListed && r.bytes < maxListedBytes
	r.changes, r.bytes = r.changes+1, r.bytes+len(c.Before)+len(c.After)
	return fits
}

func newTally(r *handler.Request) *tally {
	return &tally{
		Preview: Preview{Counts: map[string]int{}, Guards: map[string]string{}, OnlyRecords: true},
		request: r, rules: rulesOf(r.Caller), effects: map[string]effect{}, touched: map[uint64]bool{},
	}
}

// A cost is what some changes take from the budgets.
type cost struct{ changes, runs int }

// addAll adds a transaction's changes, with those that it defers to later ones.
func (t *tally) addAll(tx *handler.Tx) (c cost) {
	before := t.Records
	for _, change := range tx.Changes {
		if t.add(change); change.Type == jobQueued && t.runsTool(change) {
			c.runs++
		}
	}
	for eventType, n := range tx.Deferred {
		t.addDeferred(eventType, n)
	}
	t.Permits = appendNew(t.Permits, tx.Permits...)
	c.changes = t.Records - before
	return c
}

func (t *tally) runsTool(queued handler.Change) bool {
	o := t.request.Catalog.ByID(cmp.Or(queued.Via, t.request.Operation.ID))
	return o != nil && o.Kind == op.KindTool
}

func (t *tally) add(c handler.Change) {
	if isBookkeeping(t.request, c) || c.Type == jobQueued && !t.runsTool(c) {
		return // work on records is judged when it begins
	}
	e := t.effectOf(c.Type, c.Guard)
	t.Counts[c.Type]++
	t.Guards[c.Type] = c.Guard
	t.Digest += hash(c.Type)
	if subject := hash(c.SubjectID); !t.touched[subject] && !t.earlier[subject] {
		if t.touched[subject] = true; e.record {
			t.Records++
		}
		t.noteState(c)
	}
	operations := append(slices.Clip(e.operations), t.request.Operation.ID)
	if c.Via != "" {
		operations = append(operations, c.Via)
	}
	if c.Type == jobQueued && t.request.Options.AttachTo != "" {
		operations = append(operations, "files.attach")
	}
	held, list := t.judge(operations, c), &t.plain
	if held {
		list = &t.rule
	}
	if list.take(c) && c.Type != jobQueued {
		t.listed = append(t.listed, Change{Type: c.Type, ID: c.SubjectID, Before: c.Before, After: c.After, Held: held})
	}
}

// noteState notes how a call first found a subject. A later change of the same call
// finds ids and times that differ from one run to the next.
func (t *tally) noteState(c handler.Change) {
	if c.Before == nil {
		return
	}
	state := hash(c.SubjectID + string(c.Before))
	if t.Digest += state; t.found != nil {
		t.found[state] = true
	}
	if t.expected != nil && !t.expected[state] {
		t.unexpected = c.SubjectID
	}
}

func (t *tally) addDeferred(eventType string, n int) {
	if n == 0 {
		return
	}
	e := t.effectOf(eventType, "")
	t.Counts[eventType] += n
	if t.Digest += hash(eventType) * uint64(n); e.record {
		t.Records += n
	}
	t.judge(e.operations, handler.Change{})
}

func (t *tally) effectOf(eventType, guard string) effect {
	e, known := t.effects[eventType+guard]
	if !known {
		e = effectOf(t.request.Catalog, eventType, guard)
		t.effects[eventType+guard] = e
		t.OnlyRecords = t.OnlyRecords && e.record
	}
	return e
}

// judge reports whether a rule holds a change that amounts to the operations.
func (t *tally) judge(operations []string, c handler.Change) bool {
	t.Operations = appendNew(t.Operations, operations...)
	i := slices.IndexFunc(t.rules, func(r *rule) bool { return r.names(operations...) && r.holds(t.request, c) })
	if i >= 0 && t.Why == "" {
		t.Why = fmt.Sprintf("the rule '%s' applies", strings.TrimSpace(t.rules[i].text))
	}
	return i >= 0
}

// held returns the [*Held] for the changes so far, or nil if nobody need be asked.
func (t *tally) held() error {
	p := t.Preview
	if limit, over := overLimit(t.request.Caller, t.Records); over && p.Why == "" {
		p.Why = fmt.Sprintf("it would change %d records, and more than %d need approval", t.Records, limit)
	}
	if p.Why == "" {
		return nil
	}
	return &Held{p, t.listed}
}

func hash(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint64(sum[:])
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
