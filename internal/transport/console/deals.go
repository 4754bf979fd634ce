package console

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func dealsArea() area {
	return area{
		home:    (*visit).pipelineCard,
		choices: map[string]func(*visit) []string{"deals.stage": (*visit).stages, "leads.stage": (*visit).stages},
		forms:   map[string]formHook{"deals.set_stages": (*visit).stagesForm},
		offers:  map[string]offerHook{"leads.convert": func(_ *visit, lead object) bool { return !lead.has("contact_id") }},
		notices: map[string]string{"deals.set_stages": "Stages saved."},
	}
}

func (v *visit) stages() []string {
	var pipeline struct{ Stages []string }
	v.try("deals.stages", nil, &pipeline)
	return pipeline.Stages
}

func (v *visit) pipelineCard() []card {
	if !v.may("deals.aggregate") {
		return nil
	}
	open := values("group_by", "stage", "measure", "sum:amount_cents", "filter", "closed_at:empty:true")
	return []card{v.viewCard(view{Name: "Pipeline", Kind: "deals", Layout: reportLayout.name, State: open.Encode()})}
}

// A stageRow is one stage in the form. Was is its name before.
type stageRow struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning" is:"enum=open|won|lost,default=open"`
	Was     string `json:"was"`
}

// stagesForm edits the stages as a list. A renamed stage takes its deals along.
func (v *visit) stagesForm(d *draft) {
	var before struct{ Stages, Won, Lost []string }
	v.try("deals.stages", nil, &before)
	d.title, d.note = "Deal stages", "Rename, reorder, add or remove stages. Deals follow a stage that you rename."
	d.remove("move", "won", "lost")
	d.form.Adjust = func(part *control.Control) { part.Hidden, part.Unlabelled = part.Name == "was", true }
	stages := d.add(&schema.Field{Name: "stages", Type: schema.Array, Items: schema.For[stageRow]()})
	var rows []stageRow
	for _, name := range before.Stages {
		row := stageRow{Name: name, Was: name}
		if slices.Contains(before.Won, name) {
			row.Meaning = "won"
		} else if slices.Contains(before.Lost, name) {
			row.Meaning = "lost"
		}
		rows = append(rows, row)
	}
	stages.Fill(schema.Marshal(rows))
	d.was = schema.Args{} // it is filled in already
	fallback := d.add(&schema.Field{Name: "fallback", Type: schema.String, Doc: "The name of a stage. It is needed only if a stage that you remove holds deals."})
	fallback.Label = "Move the deals of removed stages to"
	d.pathOf = func(path string) string {
		if strings.HasPrefix(path, "move") {
			return fallback.Name
		}
		return path
	}
	d.read = func() (schema.Args, []fault.FieldError) {
		after, move := renamed(stages)
		for _, stage := range before.Stages {
			if to := strings.TrimSpace(fallback.Text()); to != "" && move[stage] == "" && !slices.Contains(after, stage) {
				move[stage] = to
			}
		}
		value, _ := stages.Value()
		meaning := map[string][]string{"won": {}, "lost": {}}
		for i, row := range as[[]stageRow](value) {
			meaning[row.Meaning] = append(meaning[row.Meaning], after[i])
		}
		return schema.Args{
			"stages": schema.Marshal(after), "move": schema.Marshal(move), "won": schema.Marshal(meaning["won"]), "lost": schema.Marshal(meaning["lost"]),
		}, nil
	}
}
