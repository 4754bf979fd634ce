package contract

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	engine "github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// A probe is a call that may show what its caller must not see.
type probe struct {
	o    *op.Operation
	args schema.Args
}

// TestNoSideDoors plants a marker in each kind of record and in files, and looks
// for it in all that can be got by a token which may not get that kind.
func TestNoSideDoors(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) { noSideDoors(t, newTown(t, database).office(t)) })
}

func noSideDoors(t *testing.T, f *office) {
	probes := f.plant()
	everything := f.look(f.owner, probes)
	for _, get := range f.Catalog.All() {
		group := get.Group()
		if get.ID != group+".get" || !isKind(f.Catalog, group) && group != "files" {
			continue
		}
		if len(everything[marker(group)]) < 3 {
			t.Errorf("the probes are blind: even the owner finds the marker of %s only in %q", group, everything[marker(group)])
		}
		admin := f.owner.Member(op.Admin)
		narrow := map[string]apptest.Client{"an admin denied " + get.ID: admin.Denying(get.ID)}
		if first := slices.IndexFunc(f.Catalog.All(), func(o *op.Operation) bool { return o.Scope == get.Scope }); f.Catalog.All()[first] == get {
			narrow["an admin without "+string(get.Scope)] = admin.WithScopes(slices.DeleteFunc(op.Scopes(), func(s op.Scope) bool { return s.Covers(get.Scope) })...)
		}
		for who, c := range narrow {
			if found := f.look(c, probes)[marker(group)]; found != nil {
				t.Errorf("%s finds the data of %s through %q", who, group, found)
			}
		}
	}
	// A member may call files.get, but not on a file that is another's and unattached.
	if found := f.look(f.owner.Member(op.Member), probes)[marker("private")]; found != nil || everything[marker("private")] == nil {
		t.Errorf("a member finds another's file through %q, and its owner through %q", found, everything[marker("private")])
	}
}

// plant fills the office, and returns the calls that could show what is in it.
func (f *office) plant() (probes []probe) {
	add := func(id, format string, value string) {
		var args schema.Args
		must(f.T, json.Unmarshal([]byte(strings.ReplaceAll(format, "%", value)), &args))
		probes = append(probes, probe{f.Catalog.ByID(id), args})
	}
	for _, o := range f.Catalog.All() {
		if o.Kind != op.KindTool && o.Access == op.Members && o.Module != op.Webhooks && o.Offered(op.REST) {
			probes = append(probes, probe{o, f.example(o)})
		}
	}
	contact, shared := f.real["contacts"], f.thing("file_01j0")
	private := f.owner.Upload(marker("private")+".txt", strings.NewReader(planted+" "+marker("private")))
	f.owner.Do("files.attach", `{"id":%q,"record_id":%q}`, shared, contact)
	for _, file := range []string{shared, private} {
		f.owner.Do("document.extract_text", `{"input":[%q]}`, file)
		f.owner.Try("image.info", `{"input":[%q]}`, file) // its error names the file
		f.owner.Try("tasks.import", `{"input":%q}`, file)
		add("document.extract_text", `{"input":["%"]}`, file)
		add("tasks.import", `{"input":"%"}`, file)
		add("files.download", `{"id":"%"}`, file)
	}
	f.owner.Do("tickets.note", `{"id":%q,"body":%q}`, f.real["tickets"], marker("tickets"))
	for _, o := range f.Catalog.All() {
		if group := o.Group(); isKind(f.Catalog, group) && o.ID == group+".get" {
			record := f.real[group]
			f.owner.Do("activity.create", `{"subject":%q,"record_id":%q}`, marker("activity"), record)
			f.owner.Do("tasks.create", `{"title":%q,"record_id":%q}`, marker("tasks"), record)
			add("activity.timeline", `{"record_id":"%"}`, record)
			add("audit.list", `{"subject_id":"%"}`, record)
			add("files.list", `{"record_id":"%"}`, record)
			add(group+".list", `{"query":"%"}`, planted)
			add(group+".export", `{"format":"jsonl"}`, "")
			for _, field := range o.Output.Fields {
				if path, isReference := strings.CutSuffix(field.Name, "_id"); isReference && isKind(f.Catalog, field.RefersTo) {
					title := engine.OfCatalog(f.Catalog).Kind(field.RefersTo).Title
					add(group+".list", `{"expand":["%"]}`, path)
					add(group+".export", `{"expand":["%"]}`, path)
					add(group+".aggregate", `{"group_by":["%"]}`, field.Name)
					add(group+".aggregate", `{"group_by":["%"]}`, path+"."+title)
				}
			}
			if f.Catalog.ByID(group+".update") != nil {
				add(group+".update", `{"id":"%","tags":["seen"]}`, record)
				add("batch.run", `{"steps":[{"operation":"`+group+`.update","arguments":{"id":"%","tags":["seen"]}}]}`, record)
			}
		}
	}
	f.owner.Do("contacts.update", `{"id":%q,"company_id":%q}`, contact, f.real["companies"])
	f.owner.Do("deals.update", `{"id":%q,"company_id":%q,"contact_id":%q}`, f.real["deals"], f.real["companies"], contact)
	f.owner.Do("tickets.update", `{"id":%q,"contact_id":%q}`, f.real["tickets"], contact)
	f.owner.Do("sites.update", `{"id":%q,"company_id":%q}`, f.real["sites"], f.real["companies"])
	add("contacts.upsert", `{"email":"%"}`, "ana@example.com")
	add("companies.upsert", `{"domain":"%"}`, "acme.example")
	add("records.search", `{"query":"%"}`, planted)
	add("audit.list", `{"limit":100}`, "")
	add("requests.list", `{"limit":100}`, "")
	add("jobs.list", `{}`, "")
	for job := range strings.SplitSeq(f.owner.Do("jobs.list", `{}`).Get("*.id"), "|") {
		add("jobs.get", `{"id":"%"}`, job)
		add("jobs.events", `{"id":"%"}`, job)
		add("jobs.cancel", `{"id":"%"}`, job)
	}
	for request := range strings.SplitSeq(f.owner.Do("requests.list", `{"limit":100}`).Get("*.id"), "|") {
		add("requests.get", `{"id":"%"}`, request)
	}
	return probes
}

// look makes the probes, changing nothing, and returns the operations that showed
// each marker.
func (f *office) look(c apptest.Client, probes []probe) map[string][]string {
	permitted, failure := f.List(f.Context(), c.Origin)
	if failure != nil {
		f.Fatal(failure)
	}
	found := map[string][]string{}
	for _, p := range probes {
		if !slices.ContainsFunc(permitted, func(o *op.Operation) bool { return o.ID == p.o.ID }) {
			continue // the pipeline refuses it before it reads anything
		}
		for _, seen := range anyMarker.FindAllString(told(invoke(f.T, c, p.o, withDryRun(p.o, p.args))), -1) {
			if !slices.Contains(found[seen], p.o.ID) {
				found[seen] = append(found[seen], p.o.ID)
			}
		}
	}
	return found
}
