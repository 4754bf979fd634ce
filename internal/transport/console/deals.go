package console

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

func dealsArea() area {
	return area{
		forms:   map[string]formHook{"deals.set_stages": (*visit).stagesForm},
		offers:  map[string]offerHook{"leads.convert": func(_ *visit, lead object) bool { return !lead.has("contact_id") }},
		notices: map[string]string{"deals.set_stages": "Stages saved."},
	}
}

// stagesForm edits the stages as a list. A renamed stage takes its deals along.
func (v *visit) stagesForm(d *draft) {
	before := v.stages()
	d.title, d.note = "Deal stages", "Rename, reorder, add or remove stages. Deals follow a stage that you rename."
	d.remove("move")
	stages := d.addRenamable("stages", before)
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
		for _, stage := range before {
			if to := strings.TrimSpace(fallback.Text()); to != "" && move[stage] == "" && !slices.Contains(after, stage) {
				move[stage] = to
			}
		}
		return schema.Args{"stages": schema.Marshal(after), "move": schema.Marshal(move)}, nil
	}
}
