package crm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// The names of a deal's lists of choices. The last two are outcomes.
const (
	stages = "stage"
	won    = "won"
	lost   = "lost"
)

// A Pipeline is a workspace's deal stages.
type Pipeline struct {
	Stages []string `json:"stages" is:"required,max=50,itemmax=100" doc:"Every stage, in order."`
	Won    []string `json:"won" is:"max=50,itemmax=100" doc:"The stages that mean won. By default a stage keeps its meaning, and a new one goes by its name."`
	Lost   []string `json:"lost" is:"max=50,itemmax=100" doc:"The stages that mean lost. All others mean open."`
}

func pipelineOf(deals *record.Kind) Pipeline {
	p := Pipeline{deals.Choices[stages], deals.Choices[won], deals.Choices[lost]}
	return p.completed(guessOutcome)
}

// completed returns the pipeline with the outcomes that it lacks.
func (p Pipeline) completed(outcome func(stage string) string) Pipeline {
	having := func(wanted string, taken []string) []string {
		return slices.DeleteFunc(append([]string{}, p.Stages...), func(stage string) bool { return outcome(stage) != wanted || slices.Contains(taken, stage) })
	}
	if p.Won == nil {
		p.Won = having(won, p.Lost)
	}
	if p.Lost == nil {
		p.Lost = having(lost, p.Won)
	}
	return p
}

// outcome returns won, lost, or "" for a stage that is open.
func (p Pipeline) outcome(stage string) string {
	if slices.Contains(p.Won, stage) {
		return won
	} else if slices.Contains(p.Lost, stage) {
		return lost
	}
	return ""
}

// guessOutcome reads it from a name such as Closed Won.
func guessOutcome(stage string) string {
	return Pipeline{Won: []string{won, "closedwon"}, Lost: []string{lost, "closedlost"}}.outcome(strings.Join(search.Words(stage), ""))
}

func stagesOp(deals *record.Kind) *op.Operation {
	return handler.Query(op.Spec{
		ID: "deals.stages", Summary: "List the stages that a deal can be in, and which mean won or lost.",
		Route: "GET /v1/deals/stages", Scope: op.CRM.Read(), OrScope: op.SchemaWrite, Example: `{}`,
	}, func(_ context.Context, r *handler.Request, _ struct{}) (Pipeline, error) {
		return pipelineOf(deals.For(r)), nil
	})
}

type setStagesInput struct {
	Pipeline
	Move map[string]string `json:"move" is:"max=50,itemmax=100" doc:"For each stage that goes, the stage to move its deals to."`
}

func setStagesOp(deals *record.Kind) *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "deals.set_stages", Summary: "Add, remove, rename or reorder deal stages.",
		Description: "A stage that holds deals can go only if move says where they go. To rename a stage, move the old name to the new.",
		Route:       "PUT /v1/deals/stages", Scope: op.SchemaWrite, Module: op.CRM, Destructive: true,
		Example: `{"stages":["new","demo","won","lost"],"move":{"proposal":"demo"}}`,
		Errors:  []fault.Code{fault.Conflict, fault.LimitExceeded},
	}, func(ctx context.Context, tx *handler.Tx, in setStagesInput) (Pipeline, error) {
		d, err := record.Redefine(ctx, tx)
		if err != nil {
			return Pipeline{}, err
		}
		old, definition := pipelineOf(d.Kind(deals.Name)), d.Kind(deals.Name).Definition.Clone()
		next, moves, err := in.replace(old)
		if err != nil {
			return next, err
		}
		definition.Name, definition.Choices = deals.Name, map[string][]string{stages: next.Stages, won: next.Won, lost: next.Lost}
		if _, err := d.Save(ctx, definition); err != nil {
			return next, err
		}
		tx.Record(handler.Change{Type: "deal_stages.updated", Guard: "deals.stages", Before: schema.Marshal(old), After: schema.Marshal(next)})
		for _, from := range slices.Sorted(maps.Keys(moves)) {
			if err := vacate(ctx, d, deals.Name, from, moves[from]); err != nil {
				return next, err
			}
		}
		for _, stage := range next.Stages {
			if slices.Contains(old.Stages, stage) && old.outcome(stage) != next.outcome(stage) { // its deals gain or lose closed_at
				if err := d.Move(ctx, deals.Name, stages, stage, stage); err != nil {
					return next, err
				}
			}
		}
		return next, nil
	})
}

// replace checks the input, and returns the pipeline that follows an old one, with the moves of [record.Moves].
func (in setStagesInput) replace(old Pipeline) (Pipeline, map[string]string, error) {
	moves, problems := record.Moves("stages", old.Stages, in.Stages, in.Move)
	for outcome, named := range map[string][]string{won: in.Won, lost: in.Lost} {
		for i, stage := range named {
			if !slices.Contains(in.Stages, stage) || outcome == lost && slices.Contains(in.Won, stage) {
				problems = append(problems, schema.NotAllowed(fmt.Sprintf("%s[%d]", outcome, i), stage, in.Stages, "must be one of the stages, and not both won and lost"))
			}
		}
	}
	if len(problems) > 0 {
		return Pipeline{}, nil, fault.InvalidFields(problems...)
	}
	return in.completed(func(stage string) string {
		if slices.Contains(old.Stages, stage) {
			return old.outcome(stage)
		}
		for _, from := range slices.Concat(old.Won, old.Lost) {
			if moves[from] == stage {
				return old.outcome(from)
			}
		}
		return guessOutcome(stage)
	}), moves, nil
}

// vacate moves a stage's deals to another or, given none, makes sure that no
// live deal is in it.
func vacate(ctx context.Context, d *record.Definer, deals, from, to string) error {
	if to != "" {
		return d.Move(ctx, deals, stages, from, to)
	}
	holders, err := d.Holders(ctx, deals, stages, from)
	if err != nil || len(holders) == 0 {
		return err
	}
	return fault.Exists(holders[0], "The stage '%s' still holds deals.", from).
		WithRemediation("Keep the stage, or say in move which stage its deals go to.")
}
