package console

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func automationsArea() area {
	return area{
		routes: map[string]pageFunc{
			"GET automations/{id}/steps/{index}": (*visit).editStep, "POST automations/{id}/steps/{index}": (*visit).editStep,
			"GET automation-runs/{id}": (*visit).automationRun,
		},
		entries: []entry{{menu: filesMenu, section: "automations"}},
		columns: map[string][]string{
			"automations.list": {"name", "on", "schedule", "enabled", "next_run_at", "updated_at"},
			"automations.runs": {"created_at", "status", "subject_id", "error"},
		},
		rows:    map[string]rowHook{"automations.runs": (*visit).runRow},
		items:   map[string]itemHook{"automations.get": (*visit).automationPage},
		offers:  map[string]offerHook{"automations.retry": never, "automations.get_run": never, "automations.run": (*visit).mayStart},
		forms:   map[string]formHook{"automations.create": (*visit).newAutomationForm, "automations.update": (*visit).triggerForm, "automations.run": (*visit).runForm},
		notices: map[string]string{"automations.retry": "The run goes on from the step that failed."},
	}
}

// An automationStep is one step of an automation's definition.
type automationStep struct {
	Operation string          `json:"operation"`
	Arguments schema.Args     `json:"arguments,omitempty"`
	If        string          `json:"if,omitempty"`
	Each      json.RawMessage `json:"each,omitempty"`
}

// mayStart reports whether the visitor may start what runs with its maker's rights.
func (v *visit) mayStart(automation object) bool {
	return automation.text("maker_id") == v.who.AccountID || v.who.Role.IsAdmin() && len(v.who.Supervision) == 0
}

// retryButtons leads to resuming a run, if it has failed and the visitor may.
func (v *visit) retryButtons(run object) []link {
	var automation object
	if run.text("status") != string(op.Failed) || !v.may("automations.retry") ||
		!v.try("automations.get", values("id", run.text("automation_id")), &automation) || !v.mayStart(automation) {
		return nil
	}
	return []link{v.button("Retry", "automations.retry", "id", run.text("id"))}
}

// usualSchedules are offered beside the field, which takes any cron.
const usualSchedules = "As cron: 0 8 * * MON is Mondays at 08:00, 0 7 * * * every day at 07:00, and 0 9 1 * * the first of each month at 09:00."

func (v *visit) triggerForm(d *draft) {
	d.remove("steps", "record_id")
	events := d.change("on", func(f *schema.Field) { f.Doc = "Leave it empty for a schedule, or to run it only by hand." })
	events.Label, events.Labels = "When", map[string]string{}
	for _, event := range events.Enum {
		events.Labels[event] = strings.Replace(changeText(event), "*", "(anything)", 1)
	}
	d.change("schedule", func(f *schema.Field) { f.Doc = usualSchedules }).Label = "Or on a schedule"
	d.change("if", func(f *schema.Field) { f.Doc = `Such as: after.stage == "won" and before.stage != "won"` }).Label = "Only if"
}

// newAutomationForm asks for the trigger and the first step's operation, and leads on to that step's own form.
func (v *visit) newAutomationForm(d *draft) {
	v.triggerForm(d)
	d.remove("enabled")
	v.addOperationMenu(d).Label = "First step"
	d.submit, d.ahead = "Next", func(args schema.Args) string {
		query := url.Values{}
		for name, value := range args {
			query.Set(name, as[string](value))
		}
		return address("automations/new/steps/0", query)
	}
}

// addOperationMenu gives a form the choice of what a step does.
func (v *visit) addOperationMenu(d *draft) *control.Control {
	f, labels := &schema.Field{Name: "operation", Type: schema.String, Required: true}, map[string]string{}
	for _, g := range first(slices.Clone(v.groups), (*group).isKind) {
		for _, o := range g.operations {
			if v.may(o.ID) && o.Offered(op.Automation) && o.Access == op.Members && !o.Body && o.Scope != op.SettingsAdmin && o.ID != "chain.run" {
				f.Enum, labels[o.ID] = append(f.Enum, o.ID), g.title()+": "+strings.ToLower(label(verb(o)))
			}
		}
	}
	c := d.add(f)
	c.Labels = labels
	return c
}

func (v *visit) automationPage(p *page, body *itemPage) {
	id, isOn := body.ID(), as[bool](body.item["enabled"])
	p.Badge = map[bool]*cell{true: {Kind: "badge", Text: "on", Tone: "good"}, false: badge("off")}[isOn]
	body.hide("steps", "enabled")
	var cards []card
	steps, edits := as[[]automationStep](body.item["steps"]), v.may("automations.update")
	for i, step := range steps {
		c := card{Title: fmt.Sprintf("Step %d: %s", i, v.jobTitle(step.Operation))}
		shown := object{"only_if": schema.Marshal(step.If), "for_each": step.Each}
		maps.Copy(shown, step.Arguments)
		if c.Facts = v.facts(nil, shown); edits {
			c.Links = []link{{Text: "Edit", Href: address(fmt.Sprintf("automations/%s/steps/%d", id, i), nil)}}
		}
		if edits && len(steps) > 1 {
			remove := address(fmt.Sprintf("automations/%s/steps/%d", id, i), v.pinned(values("remove", "true")))
			c.Links = append(c.Links, link{Text: "Remove", Href: remove, Post: new(v.guard())})
		}
		cards = append(cards, c)
	}
	body.Cards = append(cards, body.Cards...)
	if maker := body.item.text("maker_id"); edits && maker != v.who.AccountID {
		p.Lead = "It runs with the rights of " + v.Describe(maker).Text + ". If you edit it or switch it on, it has yours from then on. " +
			"Once it has run, only they or an admin may do that."
	}
	if edits {
		toggle := v.button(map[bool]string{true: "Switch off", false: "Switch on"}[isOn], "automations.update", "id", id, onlyParam, "enabled")
		toggle.Values = values("enabled", strconv.FormatBool(!isOn))
		p.Actions = slices.Insert(p.Actions, min(1, len(p.Actions)), link{Text: "Add step", Href: address(fmt.Sprintf("automations/%s/steps/%d", id, len(steps)), nil)}, toggle)
	}
}

// runForm tries an automation on a record first.
func (v *visit) runForm(d *draft) {
	d.title, d.previews, d.submit, d.confirm = "Try or run an automation", true, "Try it", "Run it"
	d.change("record_id", func(f *schema.Field) { f.Doc = "Trying it changes nothing." }).Label = "On the record"
	d.folded = []string{"input"}
	d.next = func(result op.Result) string {
		return address("automation-runs/"+as[object](result.Data).text("id"), nil)
	}
	d.previewed = func(result op.Result) []card {
		trial := as[object](as[object](result.Data)["trial"])
		verdict := card{Title: "Trial", Text: "Its condition holds for this record. Nothing has changed."}
		if !as[bool](trial["condition_holds"]) {
			verdict.Text = "Its condition does not hold for this record, so no event would start it. Nothing has changed."
		}
		if failure := as[*fault.Error](trial["error"]); failure != nil {
			verdict.Text += " It would fail: " + failure.Error()
		}
		return append([]card{verdict}, v.callCards(trial["steps"])...)
	}
}

func (v *visit) runRow(r *row, run object) {
	r.Cells[0].Href = address("automation-runs/"+run.text("id"), nil)
	r.Actions = v.retryButtons(run)
}

func (v *visit) automationRun() *fault.Error {
	var run object
	if failure := v.read("automations.get_run", values("id", v.r.PathValue("id"), "wait_seconds", "1"), &run).Err; failure != nil {
		return failure
	}
	status := op.JobStatus(run.text("status"))
	p := page{Title: "Run", Badge: badge(string(status)), Section: "automations", Live: !status.Ended()}
	p.Up = &link{Text: v.Describe(run.text("automation_id")).Text, Href: address("automations/"+run.text("automation_id"), nil)}
	if failure := as[*fault.Error](run["error"]); failure != nil {
		v.failures = append(v.failures, failure)
		p.Actions = v.retryButtons(run)
	} else if p.Live {
		p.Actions = []link{{Text: "Refresh", Href: v.here()}}
	}
	p.Body = append([]card{{Facts: v.facts(v.Catalog.ByID("automations.get_run").Output.Fields, run, "steps", "error", "status", "automation_id")}}, v.callCards(run["steps"])...)
	return v.show("cards", p)
}

// callCards shows each call of a run: what it sent, and what came of it.
func (v *visit) callCards(calls json.RawMessage) (cards []card) {
	for _, call := range as[[]object](calls) {
		c := card{Title: fmt.Sprintf("Step %s: %s", call.text("index"), v.jobTitle(call.text("operation")))}
		c.Facts = append([]fact{{Label: "Status", Value: badge(call.text("status"))}}, v.facts(nil, as[object](call["arguments"]))...)
		if call.has("request_id") {
			c.Facts = append(c.Facts, v.facts(nil, object{"result": schema.Marshal(as[object](call["data"]).text("id")), "approval_id": call["approval_id"], "request_id": call["request_id"]})...)
		}
		cards = append(cards, c)
	}
	return cards
}
