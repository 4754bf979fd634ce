package console

import (
	"net/url"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func jobsArea() area {
	return area{
		routes:  map[string]pageFunc{"GET jobs/{id}": (*visit).job, "GET jobs/{id}/events": stream("jobs.events")},
		entries: []entry{{menu: filesMenu, section: "jobs"}},
		columns: map[string][]string{"jobs.list": {"tool", "status", "error", "created_at", "finished_at"}},
		rows: map[string]rowHook{"jobs.list": func(v *visit, r *row, job object) {
			r.Cells[0].Kind, r.Cells[0].Text = "text", v.jobTitle(job.text("tool"))
			if e := as[*fault.Error](job["error"]); e != nil {
				r.set("error", textCell(explain(e).Message))
			}
		}},
		forms: map[string]formHook{"jobs.cancel": func(_ *visit, d *draft) {
			d.notice = func(result op.Result) string {
				if as[op.JobState](result.Data).Status != op.Cancelled {
					return jobHadEnded
				}
				return d.o.ID
			}
		}},
		notices: map[string]string{jobHadEnded: "The job had ended already, so nothing was cancelled."},
	}
}

const jobHadEnded = "job-had-ended"

// A shownJob is the body of a job's page.
type shownJob struct {
	op.JobState
	Facts, Parameters, Info []fact
	Failures                []*failure
	Files                   []shownFile
	Cancel                  *link
	Import                  *importReport
	// Cards follow the result, and Confirm does the work that a preview has shown.
	Cards   []card
	Confirm *form
}

// Percent is how much of the job is done.
func (j shownJob) Percent() int { return int(100 * j.Progress) }

// mostPreviews is how many of a job's outputs are shown, and not just listed.
const mostPreviews = 3

// Previews reports whether the outputs are few enough to be shown.
func (j shownJob) Previews() bool { return len(j.Files) <= mostPreviews }

func (v *visit) jobTitle(tool string) string {
	if o := v.Catalog.ByID(tool); o != nil && o.Offered(op.Console) {
		return v.groups.named(o.Group()).heading(o)
	}
	return tool
}

func (v *visit) job() *fault.Error {
	var j shownJob
	result := v.read("jobs.get", values("id", v.r.PathValue("id")), &j.JobState)
	if result.Err != nil {
		return result.Err
	}
	p := page{Title: v.jobTitle(j.Tool), Badge: badge(string(j.Status)), Section: "jobs", Up: &link{Text: "Jobs", Href: Root + "jobs"}, Live: !j.Status.Ended()}
	j.Facts = v.facts(schema.For[op.JobState]().Fields, as[object](result.Data), "tool", "status", "progress", "params", "result", "error")
	var input []*schema.Field
	o := v.Catalog.ByID(j.Tool)
	if o != nil {
		input = o.Input.Fields
	}
	j.Parameters = v.facts(input, as[object](j.Params))
	if p.Live && v.may("jobs.cancel") {
		j.Cancel = new(v.button("Cancel job", "jobs.cancel", "id", j.ID))
		j.Cancel.Style = "danger"
	}
	if !p.Live && o != nil && o.Kind == op.KindTool && v.may(o.ID) {
		p.Actions = append(v.fillFormLink(j.JobState), link{Text: "Run again", Href: doAddress(o.ID, jobParam, j.ID)})
	}
	if j.Error != nil {
		j.Failures, j.Confirm = []*failure{v.explain(j.Error)}, v.mappingForm(o, j.JobState)
	}
	if j.Result != nil {
		v.describeResult(&p, &j, o)
	}
	p.Body = j
	return v.show("job", p)
}

func (v *visit) describeResult(p *page, j *shownJob, o *op.Operation) {
	for i, f := range j.Result.Failures {
		if i > 0 || j.Error == nil { // the first is the job's own error
			j.Failures = append(j.Failures, v.explain(f.Error))
		}
	}
	var kept []string
	j.Files, kept = v.outputs(j.Result)
	if len(kept) > 1 {
		p.Actions = append(p.Actions, link{Text: "Download all", Href: zipAddress(kept), Style: "primary"})
		p.Actions = slices.Insert(p.Actions, 0, link{Text: "Use all in a tool", Href: address("tools", url.Values{"input": kept})})
	}
	if o != nil && verb(o) == "import" && !control.Empty(j.Result.Info) {
		if j.Import = v.importReport(o, j.JobState); j.Import.DryRun {
			p.Badge = &cell{Kind: "badge", Text: "preview", Tone: "busy"}
		}
		return
	}
	if o != nil && verb(o) == "undo" {
		v.describeUndo(p, j, o)
		return
	}
	var declared *schema.Field
	if o != nil {
		declared = o.Info
	}
	j.Info = v.facts(shapeOf(declared, j.Result.Info).Fields, as[object](j.Result.Info))
}

// outputs presents a job's files as they are now, and returns the ids of those that still exist.
func (v *visit) outputs(result *op.JobResult) (files []shownFile, kept []string) {
	var ids []string
	for _, info := range result.Files {
		ids = append(ids, info.ID)
	}
	stored := v.fetch(v.groups.named(schema.Files), ids)
	for _, info := range result.Files {
		f, now := shownFile{FileInfo: info, Gone: true}, withID(stored, info.ID)
		if now != nil {
			if f = (shownFile{FileInfo: as[op.FileInfo](schema.Marshal(now))}); len(ids) <= mostPreviews && result.Text == "" {
				f = v.preview(f.FileInfo)
			}
			if f.Actions, kept = v.fileActions(now), append(kept, info.ID); !f.ExpiresAt.IsZero() {
				f.Expires = v.absolute(f.ExpiresAt)
			}
		}
		files = append(files, f)
	}
	return files, kept
}

// fillFromJob starts a form with the parameters of an earlier run.
func (v *visit) fillFromJob(d *draft, id string) *fault.Error {
	var j op.JobState
	failure := v.read("jobs.get", values("id", id), &j).Err
	d.fill(as[object](j.Params))
	return failure
}

// markRefused marks in a form the files that its job could not process.
func (v *visit) markRefused(d *draft, j op.JobState) {
	if j.Result == nil {
		return
	}
	for _, f := range j.Result.Failures {
		for _, c := range d.controls {
			c.Refuse(f.Input, v.explain(f.Error).Message)
		}
	}
}

// formFromJob returns an operation's form, filled in as it was for a job.
func (v *visit) formFromJob(o *op.Operation, j op.JobState) *form {
	d := v.newDraft(o, values(jobParam, j.ID))
	proposed := changed(d.form.Values)
	d.fill(as[object](j.Params))
	for name, value := range proposed {
		if !d.form.Values.Has(name) {
			d.form.Values[name] = value
		}
	}
	return v.formOf(d)
}
