package console

import (
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func agentsArea() area {
	isPaused := func(_ *visit, account object) bool { return account.has("paused_at") }
	return area{
		items: map[string]itemHook{"accounts.get": (*visit).supervise},
		forms: map[string]formHook{"changes.undo": (*visit).undoSinceForm, "tokens.create": askFirstForm},
		offers: map[string]offerHook{
			"accounts.resume":              isPaused,
			"accounts.reset_second_factor": func(_ *visit, account object) bool { return account.text("kind") == "person" },
			"accounts.pause": func(v *visit, account object) bool {
				return !isPaused(v, account) && account.text("id") != v.who.AccountID
			},
		},
	}
}

// supervise shows on an account's page what it did today and what it may still do.
func (v *visit) supervise(p *page, body *itemPage) {
	id := body.ID()
	if body.item.has("paused_at") {
		p.Badge = badge("paused")
	}
	if v.may("changes.undo") {
		p.Actions = slices.Insert(p.Actions, 1, link{Text: "Undo since…", Href: doAddress("changes.undo", "account", id)})
	}
	var budgets []struct {
		Budget           string
		Limit, Remaining int64
	}
	if v.try("accounts.budgets", values("id", id), &budgets) && len(budgets) > 0 {
		left := card{Title: "Left today"}
		for _, b := range budgets {
			left.Bars = append(left.Bars, valueBar{Name: label(b.Budget), Value: count(b.Remaining) + " of " + count(b.Limit), Width: share(b.Remaining, b.Limit)})
		}
		body.Cards = append(body.Cards, left)
	}
	today := values("account", id, "since", time.Now().In(v.zone).Format(time.DateOnly))
	if did, ok := v.cardOf("What it did today", v.Catalog.ByID("audit.list"), address("audit", today), today, "type", "subject_id", "operation", "created_at"); ok {
		did.Table.Empty.Text = "Nothing."
		body.Cards = append(body.Cards, did)
	}
}

// undoSinceForm previews first, and the preview's page then has the button that undoes.
func (v *visit) undoSinceForm(d *draft) {
	d.title, d.up = "Undo what an account did", v.groups.named(schema.Accounts)
	for _, name := range []string{"since", "until"} {
		d.change(name, func(f *schema.Field) { f.Format, f.Doc = schema.DateTime, "" })
	}
	if d.previews = true; d.query.Has(jobParam) {
		d.submit, d.confirm = "Preview again", "Undo these changes"
	} else {
		d.fill(object{"since": schema.Marshal(control.StartOfDay(time.Now().In(v.zone))), "account": schema.Marshal(d.query.Get("account"))})
	}
	c := d.change("on_conflict", func(f *schema.Field) { f.Doc = "" })
	c.Label, c.Labels = "If someone has edited the same field since", map[string]string{"stop": "undo nothing", "skip": "leave that field, and undo the rest"}
}

func (v *visit) describeUndo(p *page, j *shownJob, o *op.Operation) {
	report := as[object](j.Result.Info)
	summary := card{Title: "Undone", Facts: v.facts(o.Info.Fields, report, "dry_run", "changes", "skipped")}
	if as[bool](report["dry_run"]) {
		p.Badge, summary.Title, summary.Text = &cell{Kind: "badge", Text: "preview", Tone: "busy"}, "Would be undone", "This is a preview. Nothing has changed yet."
		if v.may(o.ID) && o.ID == "changes.undo" {
			j.Confirm = v.formFromJob(o, j.JobState)
		}
	}
	j.Cards = []card{summary}
	for _, name := range []string{"changes", "skipped"} {
		if items := as[[]object](report[name]); len(items) > 0 {
			t := v.tableWith(o.Info.Lookup(name).Items.Fields, items)
			t.Columns[0].Text = "Record"
			j.Cards = append(j.Cards, card{Title: label(name), Table: t})
		}
	}
}

// The tick that has an agent ask before it deletes or sends, and the rules that it stands for.
const askFirst = "ask_first"

var askFirstRules = []string{"*.delete", "*.send", "tickets.reply"}

func askFirstControl(form *control.Form) *control.Control {
	c := form.New(&schema.Field{Name: askFirst, Type: schema.Boolean})
	c.Label = "Ask me before deleting or sending"
	return c
}

func askFirstForm(_ *visit, d *draft) {
	d.change("account", func(f *schema.Field) { f.Doc = "Leave it empty to make an agent that is named after the token." })
	d.controls = append(d.controls, askFirstControl(d.form))
	d.folded = []string{"allow", "deny", "approve", "approve_over", "daily_changes", "daily_runs", "rate_limit"}
	d.finish = func(args schema.Args) []fault.FieldError {
		if as[bool](args[askFirst]) {
			args["approve"] = schema.Marshal(append(as[[]string](args["approve"]), askFirstRules...))
		}
		delete(args, askFirst)
		return nil
	}
}
