package crm

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// stagesLock keeps a deal from entering a stage while that is being removed.
const stagesLock = "deal stages"

// A Pipeline is a workspace's deal stages.
type Pipeline struct {
	Stages []string `json:"stages" is:"required,max=50,itemmax=100" doc:"Every stage, in order."`
}

func readStages(ctx context.Context, h db.Handle) (stages []string, err error) {
	err = h.Row(ctx, `SELECT stages FROM deal_stages WHERE workspace_id = :workspace`).Scan(db.JSON(&stages))
	if errors.Is(err, db.ErrNoRows) {
		return []string{"new", "qualified", "proposal", "negotiation", "won", "lost"}, nil
	}
	return stages, err
}

func stagesOp() *op.Operation {
	return handler.Query(op.Spec{
		ID: "deals.stages", Summary: "List the stages that a deal can be in.",
		Route: "GET /v1/deals/stages", Scope: op.CRM.Read(), OrScope: op.SettingsAdmin, Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, _ struct{}) (Pipeline, error) {
		stages, err := readStages(ctx, r.DB)
		return Pipeline{stages}, err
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
		Route:       "PUT /v1/deals/stages", Scope: op.SettingsAdmin, Module: op.CRM, Destructive: true,
		Example: `{"stages":["new","demo","won","lost"],"move":{"proposal":"demo"}}`,
		Errors:  []fault.Code{fault.Conflict, fault.LimitExceeded},
	}, func(ctx context.Context, tx *handler.Tx, in setStagesInput) (Pipeline, error) {
		if err := tx.DB.Lock(ctx, stagesLock); err != nil {
			return Pipeline{}, err
		}
		old, err := readStages(ctx, tx.DB.Handle)
		if err != nil {
			return Pipeline{}, err
		}
		moves, err := in.moves(old)
		if err != nil {
			return Pipeline{}, err
		}
		err = tx.DB.Exec(ctx, `INSERT INTO deal_stages (workspace_id, stages) VALUES (:workspace, ?)
			ON CONFLICT (workspace_id) DO UPDATE SET stages = excluded.stages`, db.JSON(&in.Stages))
		if err != nil {
			return Pipeline{}, err
		}
		tx.Record(handler.Change{
			Type: "deal_stages.updated", Guard: "deals.stages", Before: schema.Marshal(Pipeline{old}), After: schema.Marshal(in.Pipeline),
		})
		for _, from := range slices.Sorted(maps.Keys(moves)) {
			if err := vacate(ctx, tx, deals, from, moves[from]); err != nil {
				return Pipeline{}, err
			}
		}
		return in.Pipeline, nil
	})
}

// moves checks the input, and returns where the deals of each stage that goes
// are to go: "" if nothing says.
func (in setStagesInput) moves(old []string) (map[string]string, error) {
	var problems []fault.FieldError
	for i, stage := range in.Stages {
		if first, _ := schema.Choose("", stage, in.Stages[:i]); stage == "" || stage != strings.TrimSpace(stage) || slices.Contains(in.Stages[:i], first) {
			problems = append(problems, fault.Field("stages["+strconv.Itoa(i)+"]", "must be a name that no other stage has, with no space around it"))
		}
	}
	moves := map[string]string{}
	for _, stage := range old {
		if respelled, problem := schema.Choose("", stage, in.Stages); problem != nil {
			moves[stage] = ""
		} else if respelled != stage {
			moves[stage] = respelled
		}
	}
	for from, to := range in.Move {
		to, problem := schema.Choose("move."+from, to, in.Stages)
		if _, goes := moves[from]; !goes {
			problem = new(fault.Field("move."+from, "must be named after a stage that is being removed"))
		}
		if problem != nil {
			problems = append(problems, *problem)
			continue
		}
		moves[from] = to
	}
	if len(problems) > 0 {
		return nil, fault.InvalidFields(problems...)
	}
	return moves, nil
}

// vacate moves a stage's deals to another or, given none, makes sure that no
// live deal is in it.
func vacate(ctx context.Context, tx *handler.Tx, deals *record.Kind, from, to string) error {
	if to == "" {
		var id string
		err := tx.DB.Row(ctx, `SELECT id FROM deals WHERE workspace_id = :workspace AND stage = ? AND deleted_at IS NULL LIMIT 1`, from).Scan(&id)
		if errors.Is(err, db.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		return fault.Exists(id, "The stage '%s' still holds deals.", from).
			WithRemediation("Keep the stage, or say in move which stage its deals go to.")
	}
	w := deals.In(tx)
	locked, err := w.ListForUpdate(ctx, "stage", from)
	if err != nil {
		return err
	}
	for _, deal := range locked {
		if _, err := w.Update(ctx, deal, record.ArgsOf(Deal{Stage: to})); err != nil {
			return err
		}
	}
	return nil
}
