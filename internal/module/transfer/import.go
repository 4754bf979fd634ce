package transfer

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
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
	TimeZone    string            `json:"time_zone" is:"max=100" doc:"The zone of times that name none, such as Europe/Berlin. Default: the workspace's."`
	Currency    string            `json:"currency" is:"min=3,max=3" doc:"The currency of amounts that name none. Default: the workspace's."`
	MaxProblems int               `json:"max_problems" is:"min=1,max=10000,default=100" doc:"The most problems to list. All failed rows are counted."`
	tabular.Options
}

func importOp(e *record.Engine, k *record.Kind, profiles map[string]Profile) *op.Operation {
	matching := "its id"
	if k.Key != "" {
		matching += " or " + k.Key
	}
	input := schema.For[importInput]().Clone()
	if k.Output.Lookup(amountField) == nil {
		input.Fields = slices.DeleteFunc(input.Fields, func(f *schema.Field) bool { return f.Name == currencyField })
	}
	return handler.Job(op.Spec{
		ID: k.Op("import"), Route: "POST /v1/" + k.Name + "/import", Scope: k.Module.Write(),
		Summary: "Import " + k.Name + " from a spreadsheet or other table.",
		Description: "A row updates the " + k.Noun + " with " + matching + ", or creates one; blank cells change nothing, and importing a file again adds nothing. " +
			"References may be ids, names, emails or domains. Good rows are kept when others fail: result.info has the counts, " +
			"each problem with its line, column and value, and the columns that no field took. Try dry_run first.",
		Example:     `{"input":"file_01jf3m8x5e9v7q2r4t6y8b0c1d","mapping":{"Bezeichnung":"` + k.Fields[0].Name + `"}}`,
		Errors:      []fault.Code{fault.InvalidInput, fault.LimitExceeded},
		Destructive: !k.AppendOnly,
		Everyday:    slices.Contains(k.Everyday, "import"),
	}, func(ctx context.Context, work handler.Work, in importInput) (Report, error) {
		im := &importer{engine: e, profiles: profiles, work: work, dryRun: work.Request().Options.DryRun, maxProblems: in.MaxProblems}
		return im.run(ctx, k, in)
	}).Reshape(input, nil)
}

// An importer is one attempt at an import.
type importer struct {
	*plan
	engine      *record.Engine
	profiles    map[string]Profile
	work        handler.Work
	dryRun      bool
	maxProblems int

	directories map[*target]directory
	// seen holds the first row with each id or natural key, by its hash.
	seen map[uint64]sighting
	seed maphash.Seed
	done checkpoint
}

func (im *importer) run(ctx context.Context, k *record.Kind, in importInput) (Report, error) {
	r := im.work.Request()
	zone, known := op.LoadZone(cmp.Or(in.TimeZone, r.Caller.Workspace.TimeZone))
	if !known {
		return Report{}, fault.InvalidParam("time_zone", "must name a time zone, such as Europe/Berlin or UTC")
	}
	custom, err := k.CustomFields(ctx, r.DB)
	if err != nil {
		return Report{}, err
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
	profile, ok := im.profiles[k.Name]
	if !ok {
		profile = plainProfile(k)
	}
	im.plan = &plan{kind: k, profile: profile, table: t, targets: targetsOf(im.engine, k, profile, custom), stamps: stamps{}, zone: zone, currency: cmp.Or(in.Currency, r.Caller.Workspace.Currency)}
	im.seen, im.seed = map[uint64]sighting{}, maphash.MakeSeed()
	im.done = checkpoint{Counts: Counts{Problems: []Problem{}}, Unused: make([]int, len(t.Columns))}
	if err := im.assign(in.Mapping); err != nil {
		return Report{}, err
	}
	if err := im.work.Resume(&im.done); err != nil {
		return Report{}, err
	}
	if err := im.loadDirectories(ctx, r); err != nil {
		return Report{}, err
	}
	if err := im.importRows(ctx); err != nil {
		return Report{}, err
	}
	return im.report(im.done, im.dryRun), nil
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

func (im *importer) commit(ctx context.Context, rows []tabular.Row) error {
	var c *chunk
	err := im.work.Commit(ctx, func(tx *handler.Tx) (any, error) {
		// Imports take turns, so that two of one file add each row once.
		if err := tx.DB.Lock(ctx, "import"); err != nil {
			return nil, err
		}
		c = &chunk{importer: im, tx: tx, writer: im.kind.In(tx), reached: im.done.clone(), implied: map[*candidates]string{}}
		if err := c.relyOnReferences(ctx, rows); err != nil {
			return nil, err
		}
		for _, row := range rows {
			if err := c.add(ctx, row); err != nil {
				return nil, err
			}
		}
		return c.reached, nil
	})
	if err != nil {
		return err
	}
	if im.done = c.reached; !im.dryRun {
		for name, id := range c.implied {
			name.id, name.count = id, 1
		}
	}
	return nil
}
