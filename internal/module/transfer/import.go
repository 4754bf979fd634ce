package transfer

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"math/bits"
	"net/http"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// MaxRows bounds an import, which remembers a few bytes of each row.
	MaxRows = 2_000_000
	// A chunk is short enough that other writers hardly wait for it.
	chunkRows  = 250
	chunkBytes = 1 << 20
)

type importInput struct {
	Input       op.File           `json:"input" is:"required" doc:"A CSV, TSV, XLSX, XLS, ODS, JSON, JSON Lines, Markdown or vCard file."`
	Mapping     map[string]string `json:"mapping" is:"max=2000" doc:"Column name to field, or to 'skip', such as {\"Kunde\": \"name\"}. Other columns are mapped by their headings."`
	Values      map[string]string `json:"values" is:"max=2000" doc:"A value of a choice, owner or reference to what it means, or to 'skip': {\"Closed Won\": \"won\"}. A dry run proposes some."`
	AddChoices  bool              `json:"add_choices" doc:"Add the stages and choices that the file has and the kind lacks."`
	AddFields   bool              `json:"add_fields" doc:"Add a field for each column that no field takes."`
	Strict      bool              `json:"strict" doc:"Fail if any row does. The good rows are still kept."`
	TimeZone    string            `json:"time_zone" is:"max=100" doc:"The zone of times that name none, such as Europe/Berlin. Default: the workspace's."`
	Currency    string            `json:"currency" is:"min=3,max=3" doc:"The currency of amounts that name none. Default: the workspace's."`
	MaxProblems int               `json:"max_problems" is:"min=1,max=10000,default=100" doc:"The most problems to list. All failed rows are counted."`
	tabular.Options
}

func importOp(k *record.Kind, profiles Profiles) *op.Operation {
	return handler.Job(op.Spec{
		ID: k.Op("import"), Route: k.Route(http.MethodPost, "/import"), Scope: k.Module.Write(),
		Summary: "Import " + k.Name + " from a spreadsheet or other table.",
		Description: "A row updates the " + k.Noun + " with its id or " + strings.Join(k.Keys(), " or ") + ", or creates one; blank cells change nothing, and importing a file again adds nothing. " +
			"References may be ids, external ids, names, emails or domains. Good rows are kept when others fail: result.info has the counts, " +
			"each problem with its line, column and value, and the columns that no field took. Try dry_run first.",
		Example:     `{"input":"file_01jf3m8x5e9v7q2r4t6y8b0c1d","mapping":{"Bezeichnung":"` + k.Title + `"}}`,
		Errors:      []fault.Code{fault.InvalidInput, fault.LimitExceeded},
		Destructive: !k.AppendOnly,
		Everyday:    slices.Contains(k.Everyday, "import"),
	}, func(ctx context.Context, work handler.Work, in importInput) (Report, error) {
		im := &importer{profiles: profiles, work: work, dryRun: work.Request().Options.DryRun, maxProblems: in.MaxProblems}
		return im.run(ctx, k.For(work.Request()), in)
	})
}

// An importer is one attempt at an import.
type importer struct {
	// checksKeys is set once a row that seemed new was not.
	checksKeys bool
	*plan
	profiles    Profiles
	work        handler.Work
	dryRun      bool
	maxProblems int

	// define makes the import's additions to its kind, which each chunk of a dry run needs anew.
	define func(context.Context, *handler.Tx) error
	advice Advice
	// seen holds the first row with each id or natural key, by its hash.
	seen map[uint64]firstRow
	seed maphash.Seed
	done checkpoint
}

func (im *importer) run(ctx context.Context, k *record.Kind, in importInput) (Report, error) {
	r := im.work.Request()
	zone, known := op.LoadZone(cmp.Or(in.TimeZone, r.Caller.Workspace.TimeZone))
	if !known {
		return Report{}, fault.InvalidParam("time_zone", "must name a time zone, such as Europe/Berlin or UTC")
	}
	in.Flatten = true
	t, err := tabular.Open(ctx, in.Input.Path, in.Input.Name, in.Options)
	if err != nil {
		return Report{}, err
	}
	defer t.Close()
	if t.Count > MaxRows {
		return Report{}, fault.Newf(fault.LimitExceeded, "'%s' has %d rows, and an import takes at most %d.", in.Input.Name, t.Count, MaxRows).
			WithRemediation("Split the file, and import each part.")
	}
	im.plan = &plan{profile: im.profiles.of(k), table: t, zone: zone, currency: cmp.Or(in.Currency, r.Caller.Workspace.Currency), values: map[string]string{}}
	for value, meant := range in.Values {
		im.values[valueKey(value)] = meant
	}
	im.seen, im.seed = map[uint64]firstRow{}, maphash.MakeSeed()
	im.done = checkpoint{Counts: Counts{Problems: []Problem{}}, Unused: make([]int, len(t.Columns))}
	if err := im.work.Resume(&im.done); err != nil {
		return Report{}, err
	}
	if err := im.prepare(ctx, k, in); err != nil {
		return Report{}, err
	}
	im.warnOfUnits()
	if err := im.importRows(ctx); err != nil {
		return Report{}, err
	}
	if in.Strict && im.done.Failed > 0 {
		return Report{}, im.done.refusal(r)
	}
	return im.report(im.done, im.advice, im.dryRun), nil
}

// buildPlan makes the plan that of a kind, to which some fields have been added.
func (im *importer) buildPlan(ctx context.Context, k *record.Kind, mapping map[string]string, added []NewField) error {
	im.kind, im.keys, im.targets, im.stamps = k, k.Keys(), targetsOf(k, im.profile), stamps{}
	if err := im.assign(mapping, added); err != nil {
		return err
	}
	return im.loadDirectories(ctx, im.work.Request())
}

// prepare builds the plan, finds what the kind lacks, and adds that if it is wanted.
func (im *importer) prepare(ctx context.Context, k *record.Kind, in importInput) (err error) {
	if err := im.buildPlan(ctx, k, in.Mapping, nil); err != nil || !im.dryRun && !in.AddChoices && !in.AddFields {
		return err
	}
	chosen, _ := im.resolve(in.Mapping) // buildPlan has passed it
	if im.advice.UnknownValues, err = im.unknownValues(); err != nil {
		return err
	}
	var more additions
	if im.advice.ProposedFields = im.missingFields(chosen); in.AddFields {
		more.fields, im.advice.ProposedFields = im.advice.ProposedFields, nil
	}
	if in.AddChoices {
		more.choices = im.missingChoices(im.advice.UnknownValues)
	}
	if len(more.fields)+len(more.choices) > 0 {
		if err := im.extend(ctx, more, in.Mapping); err != nil {
			return err
		}
	}
	if in.AddChoices {
		im.advice.UnknownValues, err = im.unknownValues()
	}
	im.advice.ProposedValues = proposal(im.advice.UnknownValues)
	return err
}

// extend makes additions to the kind, and builds the plan again.
func (im *importer) extend(ctx context.Context, more additions, mapping map[string]string) error {
	before, extended := *im.plan, im.kind
	define := func(ctx context.Context, tx *handler.Tx) error { return more.apply(ctx, tx, &before) }
	if len(more.choices) > 0 {
		im.done.AddedChoices = more.choices
	}
	for _, f := range more.fields {
		if before.target(f.Path) == nil {
			im.done.AddedFields = append(im.done.AddedFields, f)
		}
	}
	err := im.work.Commit(ctx, func(tx *handler.Tx) (any, error) {
		err := define(ctx, tx)
		extended = im.kind.In(tx).Kind()
		return im.done, err
	})
	if err != nil {
		return err
	}
	if im.dryRun {
		im.define = define
	}
	return im.buildPlan(ctx, extended, mapping, more.fields)
}

func (im *importer) importRows(ctx context.Context) error {
	var (
		rows       []tabular.Row
		read, size int
		failed     = map[int]bool{}
	)
	for _, problem := range im.done.Problems {
		failed[problem.Line] = true
	}
	for row, err := range im.table.Rows() {
		if err != nil {
			return err
		}
		if read++; read <= im.done.Rows { // an earlier attempt stored it
			if !failed[row.Line] {
				im.note(im.read(row, ""), read)
			}
			continue
		}
		rows = append(rows, row)
		for _, cell := range row.Cells {
			size += len(cell.Text)
		}
		if len(rows) == chunkRows || size >= chunkBytes || read == im.table.Count {
			if err := im.commit(ctx, rows); err != nil {
				return err
			}
			rows, size = rows[:0], 0
			im.work.Progress(float64(read) / float64(im.table.Count))
		}
	}
	return nil
}

// commit stores some rows. Until a chunk has failed for it, it takes rows that seem new to be so.
func (im *importer) commit(ctx context.Context, rows []tabular.Row) error {
	if r := im.work.Request(); !im.checksKeys && !im.dryRun && !r.Caller.Supervised() {
		// After a transient error it may have committed.
		if err := im.commitOnce(ctx, rows, true); err == nil || db.IsTransient(err) || errors.Is(err, handler.ErrStaleCatalog) {
			return err
		}
		im.checksKeys = true
	}
	return im.commitOnce(ctx, rows, false)
}

func (im *importer) commitOnce(ctx context.Context, rows []tabular.Row, assumeNew bool) error {
	var c *chunk
	err := im.work.Commit(ctx, func(tx *handler.Tx) (any, error) {
		// Imports take turns, so that two of one file add each row once.
		if err := record.LockMany(ctx, tx); err != nil {
			return nil, err
		}
		if im.define != nil {
			if err := im.define(ctx, tx); err != nil {
				return nil, err
			}
			tx.Changes = nil // they have been shown once
		}
		c = &chunk{importer: im, tx: tx, writer: im.kind.In(tx), reached: im.done.clone(), implied: map[*candidates]string{}, unknown: map[string]bool{}}
		var err error
		if assumeNew {
			err = c.writer.AssumeNew(ctx, func() error { return c.addAll(ctx, rows) })
		} else {
			err = c.addAll(ctx, rows)
		}
		if err != nil {
			return nil, err
		}
		if before, now := im.done.Created, c.reached.Created; !im.dryRun && now >= 4*chunkRows && bits.Len(uint(now)) > bits.Len(uint(before)) {
			return c.reached, c.writer.Analyze(ctx) // each time that it has doubled
		}
		return c.reached, nil
	})
	if err != nil {
		return err
	}
	if im.done = c.reached; !im.dryRun {
		for name, id := range c.implied {
			name.id, name.count, name.by = id, 1, byName
		}
	}
	return nil
}
