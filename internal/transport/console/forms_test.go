package console_test

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

const do = "/console/do/"

func TestAFormSentTwiceMakesOneChange(t *testing.T) {
	_, ana, v := start(t)
	contact := v.open(do + "contacts.create").form(do)
	if first, second := contact.send("name", "Bo"), contact.send(); first.path != second.path {
		t.Errorf("went to %s, and then to %s", first.path, second.path)
	}
	ana.Do("contacts.list", `{}`).Want("*.name", "Bo")

	token := v.open(do + "tokens.create").form(do)
	token.send("name", "clerk", "scopes", "crm:read").want(http.StatusOK, "Bearer bur_", "mcpServers")
	if again := token.send().want(http.StatusOK, "was sent before"); strings.Contains(again.text(), "bur_") {
		t.Error("the secret was shown twice")
	}
	ana.Do("tokens.list", `{}`).Want("*.name", "clerk")
}

func TestAnEditSendsOnlyWhatWasChanged(t *testing.T) {
	_, ana, v := start(t)
	ana.Do("custom_fields.create", `{"kind":"tasks","name":"hours","type":"number"}`)
	ana.Do("custom_fields.create", `{"kind":"tasks","name":"billed","type":"boolean"}`)
	id := ana.Do("tasks.create", `{"title":"Call","notes":"\none\ntwo","tags":["a, b"],"due_at":"2030-01-02T03:04:05Z","custom_fields":{"hours":2}}`).ID()
	edit := v.open("/console/tasks/" + id).follow("Edit").form(do)

	ana.Do("tasks.update", `{"id":%q,"status":"done"}`, id)
	refused := edit.send("title", "Write", "custom_fields.hours", "", "custom_fields.billed", "false").want(http.StatusConflict, "version_conflict")
	refused.form(do).send().want(http.StatusOK, "Task saved.")
	ana.Do("tasks.get", `{"id":%q}`, id).Want("title", "Write", "status", "done", "notes", "\none\ntwo", "tags.*", "a, b",
		"custom_fields", `{"billed":false}`)
	if due := ana.Do("tasks.get", `{"id":%q}`, id).Get("due_at"); !strings.HasPrefix(due, "2030-01-02T03:04:05") {
		t.Errorf("due_at became %s", due)
	}
}

func TestAmountsAreTypedInWholeUnits(t *testing.T) {
	_, ana, v := start(t)
	v.open(do+"deals.create").form(do).send("name", "Fine", "amount_cents", "1.005").want(http.StatusUnprocessableEntity, "at most 2 decimals in USD")
	deal := v.open(do+"deals.create").form(do).send("name", "Renewal", "amount_cents", "1250.5").want(http.StatusOK, "1,250.50 USD")
	deal = deal.follow("Edit").form(do).send("amount_cents", "1300").want(http.StatusOK, "1,300 USD")
	deal.follow("Edit").form(do).send("currency", "jpy").want(http.StatusOK, "1,300 JPY")
	ana.Do("deals.list", `{}`).Want("*.amount_cents", "1300")
}

func TestAmountsAreStoredInISO4217MinorUnits(t *testing.T) {
	_, ana, v := start(t)
	for code, minor := range map[string]string{"IDR": "150000", "IQD": "1500000"} {
		v.open(do+"deals.create").form(do).send("name", code, "amount_cents", "1500", "currency", code).want(http.StatusOK, "1,500 "+code)
		ana.Do("deals.list", `{"limit":1}`).Want("0.amount_cents", minor)
	}
}

func TestAFilterOnAnAmountIsInWholeUnitsOfOneCurrency(t *testing.T) {
	_, ana, v := start(t)
	ana.Do("deals.create", `{"name":"Renewal","amount_cents":1999}`)
	ana.Do("deals.create", `{"name":"Tokyo","amount_cents":1999,"currency":"JPY"}`)
	v.open("/console/deals?where=amount_cents&is=eq&value=19.99").want(http.StatusOK, "Renewal", "Amount is 19.99 USD", "1 in all")
}

func TestACustomFieldHasNoUnit(t *testing.T) {
	_, ana, v := start(t)
	ana.Do("custom_fields.create", `{"kind":"companies","name":"size","type":"number"}`)
	made := ana.Do("companies.create", `{"name":"Acme","custom_fields":{"size":2500}}`)
	for _, path := range []string{"companies/" + made.ID(), "requests/" + made.RequestID} {
		if text := v.open("/console/"+path).want(http.StatusOK, "Size", "2500").text(); strings.Contains(text, "2.5 kB") {
			t.Errorf("%s shows the size as bytes", path)
		}
	}
}

func TestListsAreSearchedFilteredAndPaged(t *testing.T) {
	_, ana, v := start(t)
	for _, name := range []string{"Ada Lima", "Bo Oslo", "Cy Lima"} {
		ana.Do("contacts.create", `{"name":%q,"city":%q}`, name, name[len(name)-4:])
	}
	v.open("/console/contacts?query=oslo").want(http.StatusOK, "Bo Oslo", "1 in all")
	lima := v.open("/console/contacts?limit=1&query=&where=city&is=eq&value=Lima").want(http.StatusOK, "Cy Lima", "2 in all")
	lima.follow("Next page").want(http.StatusOK, "Ada Lima").follow("City is Lima ×").want(http.StatusOK, "3 in all")
	v.open(lima.path+"&sort=name").want(http.StatusOK, "Ada Lima")
	v.open("/console/contacts?filter=cty:eq:Lima").want(http.StatusUnprocessableEntity, "validation_failed", "city")
	if export := lima.follow("Export").form(do).send().text(); !strings.Contains(export, "Ada Lima") || strings.Contains(export, "Oslo") {
		t.Errorf("the export is not the list as filtered: %s", export)
	}
}

func TestAnImportIsPreviewedFirst(t *testing.T) {
	_, ana, v := start(t)
	form := v.open("/console/contacts").follow("Import").form(do)
	form.values.Set("dry_run", "true")
	preview := form.upload("input", "people.csv", "Name,Email,Whereabouts\nAda,ada@example.com,Lima\nBo,bo at home,Oslo\n").finished(ana)
	preview.want(http.StatusOK, "Nothing has changed", "To create1", "ada@example.com", "bo at home")
	ana.Do("contacts.list", `{}`).Want("", "[]")

	preview.form(do+"contacts.import").send("mapping.Whereabouts", "city").finished(ana).want(http.StatusOK, "Created1")
	ana.Do("contacts.list", `{}`).Want("*.name", "Ada", "*.city", "Lima")
}

func TestFilesAreAttachedAndOutliveAMistake(t *testing.T) {
	_, ana, v := start(t)
	contact := v.open("/console/contacts/" + ana.Do("contacts.create", `{"name":"Bo"}`).ID())
	contact.form(do+"files.attach").upload("id", "offer.txt", "hello").want(http.StatusOK, "File attached.", "offer.txt")
	v.open("/console/files").form(do).upload("input", "second.txt", "two").want(http.StatusOK, "File uploaded.", "second.txt")

	if page := v.open("/console/files").text(); strings.Count(page, "Drop files here") != 1 {
		t.Errorf("there is not one place to drop files: %s", page)
	}

	chosen := v.open("/console/tools").form(do).upload("input", "scan.pdf", "%PDF-1.7\n").want(http.StatusOK, "Choose a tool for scan.pdf")
	if first := elements(elements(chosen.root, "main")[0], "h2")[0]; textIn(first) != "PDF" {
		t.Errorf("the tools for a PDF begin with %s", textIn(first))
	}
	v.open(attr(elements(elements(chosen.root, "section")[0], "a")[0], "href")).want(http.StatusOK, "scan.pdf")

	tool := v.open(do + "checksum.compute").form(do)
	tool.values.Set("algorithm", "crc")
	refused := tool.upload("input", "abc.txt", "abc").want(http.StatusBadRequest, "invalid_input", "abc.txt")
	refused.form(do).send("algorithm", "md5").finished(ana).want(http.StatusOK, "900150983cd24fb0d6963f7d28e17f72")
}

func TestFormsNeedTheirOwnSiteAndSession(t *testing.T) {
	s, ana, v := start(t)
	v.open(do+"contacts.create").form(do).send("name", "Bo", "_csrf", "").want(http.StatusForbidden, "forbidden")
	foreign := v.open(do + "contacts.create").form(do)
	foreign.header.Set("Origin", "https://elsewhere.example")
	foreign.send("name", "Bo").want(http.StatusForbidden, "other sites")
	ana.Do("contacts.list", `{}`).Want("", "[]")

	for asked, want := range map[string]string{"/console/deals?query=x": "/console/deals?query=x", "/console/login?_back=//elsewhere.example/": "/console/"} {
		if got := stranger(t, s).open(asked).form("/console/login").send("username", "ana", "password", apptest.Password).path; got != want {
			t.Errorf("signing in from %s led to %s", asked, got)
		}
	}
	v.open(do+"auth.change_password").form(do).send("current_password", apptest.Password, "new_password", "another long phrase", "new_password#again", "another long phrase").want(http.StatusOK, "Done.")
	v.open("/console/").form("/console/logout").send().want(http.StatusOK, "Sign in")
	v.open("/console/contacts").want(http.StatusOK, "Sign in")
}

func TestAFormKeepsToTheWorkspaceItWasOpenedIn(t *testing.T) {
	_, ana, v := start(t)
	ana.Do("workspaces.create", `{"slug":"north"}`)
	opened := v.open(do + "contacts.create").form(do)
	v.open("/console/").form("/console/switch").send("to", "north").want(http.StatusOK, "in north")
	opened.send("name", "Bo").want(http.StatusOK, "in default", "Bo")
	ana.Do("contacts.list", `{}`).Want("*.name", "Bo")

	v.open("/console/").form("/console/switch").send("to", "north")
	ana.Do("workspaces.archive", `{"slug":"north"}`)
	v.open("/console/").want(http.StatusOK, "in default")
}

func TestANewDeclarationNeedsNoConsoleCode(t *testing.T) {
	t.Parallel()
	type plant struct {
		Name  string `json:"name" is:"required" doc:"What it is called."`
		Light string `json:"light" is:"enum=sun|shade" doc:"Where it grows."`
	}
	planted := make(chan plant, 1)
	s := apptest.StartWith(t, apptest.Config(t, dbtest.New(t, db.SQLite)),
		handler.Query(op.Spec{ID: "plants.list", Route: "GET /v1/plants", Summary: "List plants.", Example: `{}`},
			func(context.Context, *handler.Request, struct{}) (page op.Page[plant], _ error) {
				if len(planted) > 0 {
					page.Items = append(page.Items, <-planted)
				}
				return page, nil
			}),
		handler.Mutation(op.Spec{ID: "plants.create", Route: "POST /v1/plants", Summary: "Add a plant.", Example: `{"name":"Ivy"}`},
			func(_ context.Context, _ *handler.Tx, p plant) (plant, error) {
				planted <- p
				return p, nil
			}),
	)
	s.SetUp("ana")
	form := signIn(t, s, "ana").open("/console/settings").follow("Plants").want(http.StatusOK, "No plants yet").follow("New plant")
	form.want(http.StatusOK, "Where it grows.").form(do).send("name", "Fern", "light", "shade").want(http.StatusOK, "Plant created.", "Fern", "shade")
}

func TestConsentCanBeRefusedAndMustNameAScope(t *testing.T) {
	s, _, v := start(t)
	page := v.open(authorization(t, s, "https://app.example.com/back")).want(http.StatusOK, markup, "app.example.com")
	check(page)
	form := page.form("/console/authorize")
	form.values.Del("scopes")
	form.send("answer", "allow", "to", "default").want(http.StatusUnprocessableEntity, "validation_failed")
	if to := form.send("answer", "deny").header.Get("Location"); !strings.HasPrefix(to, "https://app.example.com/back?") || !strings.Contains(to, "error=access_denied") {
		t.Errorf("a refusal went to %q", to)
	}
}

func TestAToolWithoutItsEngineSaysHowToInstallIt(t *testing.T) {
	t.Setenv(engine.FFmpeg.Variable(), filepath.Join(t.TempDir(), "absent"))
	s := apptest.Start(t)
	s.SetUp("ana")
	v, hint := signIn(t, s, "ana"), engine.InstallCommand(engine.FFmpeg)
	v.open("/console/tools?query=video").want(http.StatusOK, "not installed", hint)
	v.open(do+"video.convert").want(http.StatusOK, "needs ffmpeg", hint)
	v.open("/console/engines").want(http.StatusOK, hint)
}
