package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
)

// An office fills a release's store with some of everything, and writes the
// transcript that finds it all again. Before pinning a release, add what is new in it.
type office struct {
	*program
	transcript
	contact, table string
	// refused are calls that must fail. They come last, since each adds to the audit log.
	refused []call
}

// A reply is the data of an answer, and the id of its request.
type reply struct {
	gjson.Result
	request string
}

func (r reply) id() string { return r.Get("id").Str }

func (o *office) client(token string) *client.Client {
	return &client.Client{Server: o.url, Token: token}
}

// as makes a call that must succeed, and waits for any job.
func (o *office) as(token, operation, format string, args ...any) reply {
	o.Helper()
	response, err := o.client(token).Do(o.Context(), client.Request{Operation: operation, Args: jsonf(format, args...)})
	if err != nil {
		o.Fatalf("%s: %v", operation, err)
	}
	data := gjson.ParseBytes(response.Data)
	if data.Get("tool").Exists() && data.Get("status").Str != "succeeded" && !strings.Contains(format, `"wait_seconds":0`) {
		o.Fatalf("%s: the job has not succeeded: %s", operation, data)
	}
	return reply{data, response.RequestID}
}

func (o *office) do(operation, format string, args ...any) reply {
	o.Helper()
	return o.as(o.Token, operation, format, args...)
}

// later adds a call to the transcript, for [office.record] to answer.
func (o *office) later(token, operation, format string, args ...any) {
	o.Calls = append(o.Calls, call{Token: token, Operation: operation, Args: jsonf(format, args...)})
}

func (o *office) find(operation, format string, args ...any) {
	o.later(o.Token, operation, format, args...)
}

// keyed makes a write with an idempotency key, and adds its replay to the transcript.
func (o *office) keyed(operation, format string, args ...any) reply {
	o.Helper()
	format = fmt.Sprintf(`{"idempotency_key":"key %d",%s`, len(o.Calls), format[1:])
	o.find(operation, format, args...)
	o.Calls[len(o.Calls)-1].Replayed = true
	return o.do(operation, format, args...)
}

func (o *office) refuse(code fault.Code, token, operation, format string, args ...any) {
	o.refused = append(o.refused, call{Token: token, Operation: operation, Args: jsonf(format, args...), Code: code})
}

// undoable notes a request to undo, and what a read must then find. The latest is undone first.
func (o *office) undoable(r reply, operation, args, path, want string) {
	o.find("requests.get", `{"id":%q}`, r.request)
	o.Undos = append([]undo{{r.request, operation, args, path, want}}, o.Undos...)
}

func (o *office) upload(name, content string) string {
	file, err := o.client(o.Token).Upload(o.Context(), name, strings.NewReader(content))
	must(o.T, err)
	o.find("files.get", byID, file.ID)
	o.find("files.download", byID, file.ID)
	return file.ID
}

const byID = `{"id":%q}`

func (o *office) furnish(endpoint string) {
	hook := o.do("webhooks.create", `{"url":%q,"events":["lead.*"],"description":"Leads"}`, endpoint)
	o.Webhook, o.WebhookSecret = hook.id(), hook.Get("secret").Str
	o.find("webhooks.list", `{}`)
	o.find("webhooks.deliveries", byID, o.Webhook)
	o.addRecords()
	o.addFiles()
	o.addHistory()
	o.addAccess()
	o.addGrant()
	for _, kind := range []string{"contacts", "companies", "leads", "deals", "tasks", "activity", "tickets"} {
		o.find(kind+".list", `{}`)
		o.find(kind+".list", `{"query":"tromso"}`)
	}
	o.find("audit.list", `{"limit":100}`)
}

func (o *office) addRecords() {
	for _, field := range []string{
		`"tier","type":"choice","choices":["gold","silver"]`, `"motto","type":"text"`, `"score","type":"number"`,
		`"vip","type":"boolean"`, `"since","type":"date"`, `"bank","type":"reference","refers_to":"companies"`,
	} {
		o.do("custom_fields.create", `{"kind":"contacts","name":%s}`, field)
	}
	o.do("deals.set_stages", `{"stages":["met","offered","won"]}`)
	member := o.do("accounts.create", `{"username":"ben","role":"member","password":%q}`, password).id()
	company := o.keyed("companies.create", `{"name":"Tromsø Fisk AS","domain":"fisk.example","industry":"Food","tags":["north"]}`).id()
	o.contact = o.keyed("contacts.create", `{"name":"Ana Ruiz","email":"ana@example.com","phone":"+47 5550 1234","company_id":%q,"city":"Tromsø",
		"other_emails":["ruiz@example.com"],"notes":"It's \"quoted\",\n東京 \\ 🐟","tags":["customer","north"],
		"custom_fields":{"tier":"gold","motto":"Ærlig talt","score":12.5,"vip":true,"since":"2019-02-28","bank":%[1]q}}`, company).id()
	o.keyed("deals.create", `{"name":"Tromsø cod","stage":"offered","amount_cents":99999999999999,"currency":"NOK","close_date":"2025-05-01",
		"company_id":%q,"contact_id":%q,"assignee_id":%q}`, company, o.contact, member)
	o.keyed("tasks.create", `{"title":"Call Tromsø","due_at":"2025-05-01T09:30:00Z","record_id":%q,"assignee_id":%q}`, o.contact, member)
	o.keyed("activity.create", `{"subject":"Met in Tromsø","type":"meeting","record_id":%q}`, o.contact)
	ticket := o.keyed("tickets.create", `{"subject":"Late to Tromsø","priority":"high","contact_id":%q}`, o.contact).id()
	o.keyed("tickets.reply", `{"id":%q,"body":"It is on its way."}`, ticket)
	o.do("tickets.note", `{"id":%q,"body":"The ferry was cancelled."}`, ticket)
	o.keyed("leads.create", `{"name":"Kari of Tromsø","email":"kari@example.com"}`)
	o.keyed("leads.convert", `{"id":%q,"create_deal":true}`, o.do("leads.create", `{"name":"Ola","email":"ola@example.com"}`).id())
	purged := o.do("contacts.create", `{"name":"Forgotten"}`).id()
	o.do("contacts.purge", byID, purged)

	o.refuse(fault.ResourceNotFound, o.Token, "contacts.get", byID, purged)
	o.do("companies.create", `{"name":"One","idempotency_key":"used"}`)
	o.refuse(fault.IdempotencyConflict, o.Token, "companies.create", `{"name":"Another","idempotency_key":"used"}`)
	o.find("tickets.messages", byID, ticket)
	o.find("activity.timeline", `{"record_id":%q}`, o.contact)
	o.find("records.search", `{"query":"tromso"}`)
	for _, filter := range []string{"tier:eq:gold", "motto:contains:talt", "score:gt:12", "vip:eq:true", "since:lt:2020-01-01", "bank:eq:" + company} {
		o.find("contacts.list", `{"filter":["custom_fields.%s"]}`, filter)
	}
	o.find("contacts.list", `{"filter":["tags:contains:north"],"sort":"name"}`)
	for _, operation := range []string{"custom_fields.list", "deals.stages", "deals.summary"} {
		o.find(operation, `{}`)
	}
}

func (o *office) addFiles() {
	o.upload("bytes.bin", "\x00\xff\xfe binary \r\n")
	letter := o.upload("brev på norsk.txt", "The lighthouse keeper wrote.")
	o.table = o.upload("towns.csv", "town,people\nTromsø,78745\n")
	o.keyed("files.attach", `{"id":%q,"record_id":%q}`, letter, o.contact)
	o.do("document.extract_text", `{"input":[%q]}`, letter)
	job := o.keyed("table.convert", `{"input":[%q],"format":"json","attach_to":%q}`, o.table, o.contact)
	o.do("files.delete", byID, o.do("files.create", `{"name":"gone.txt","text":"Gone."}`).id())
	if _, err := o.client(o.Token).Run(o.Context(), "pdf.info", jsonf(`{"input":[%q]}`, letter), nil); err == nil {
		o.Fatal("the job that should fail has succeeded")
	}
	o.find("files.download", byID, job.Get("result.files.0.id").Str)
	o.find("files.list", `{}`)
	o.find("files.list", `{"record_id":%q}`, o.contact)
	o.find("records.search", `{"query":"lighthouse"}`)
	o.find("jobs.list", `{}`)
}

// addHistory makes one request of each sort that can be undone.
func (o *office) addHistory() {
	changed := o.do("companies.create", `{"name":"Before"}`).id()
	o.undoable(o.keyed("companies.update", `{"id":%q,"name":"After"}`, changed), "companies.get", fmt.Sprintf(byID, changed), "name", "Before")

	deleted := o.do("tasks.create", `{"title":"Deleted"}`).id()
	o.undoable(o.keyed("tasks.delete", byID, deleted), "tasks.list", `{"query":"deleted"}`, "*.id", deleted)
	o.find("tasks.list", `{"deleted":true}`)

	kept := o.do("contacts.create", `{"name":"Bo Lind","email":"bo@example.com"}`).id()
	twin := o.do("contacts.create", `{"name":"B. Lind","email":"lind@example.com","custom_fields":{"tier":"silver"}}`).id()
	deal := o.do("deals.create", `{"name":"The twin's","contact_id":%q}`, twin).id()
	o.undoable(o.keyed("contacts.merge", `{"id":%q,"duplicate_id":%q}`, kept, twin), "deals.get", fmt.Sprintf(byID, deal), "contact_id", twin)

	batch := o.keyed("batch.run", `{"steps":[{"operation":"tasks.create","arguments":{"title":"Batched one"}},{"operation":"tasks.create","arguments":{"title":"Batched two"}}]}`)
	o.undoable(batch, "tasks.list", `{"query":"batched"}`, "", "[]")

	people := o.upload("people.csv", "name,email,tier\nImported Ida,ida@example.com,gold\nImported Ivo,ivo@example.com,silver\n")
	o.undoable(o.keyed("contacts.import", `{"input":%q}`, people), "contacts.list", `{"query":"imported"}`, "", "[]")
}

func (o *office) addAccess() {
	agent := o.do("accounts.create", `{"username":"assistant","role":"agent"}`).id()
	narrow := o.do("tokens.create", `{"name":"narrow","account":%q,"scopes":["crm:read"],"deny":["deals.*"],"expires_at":"2199-01-01T00:00:00Z"}`, agent).Get("token").Str
	o.later(narrow, "contacts.get", byID, o.contact)
	o.refuse(fault.MissingRequiredScope, narrow, "tasks.list", `{}`)
	o.refuse(fault.PermissionDenied, narrow, "deals.list", `{}`)
	revoked := o.do("tokens.create", `{"name":"revoked","scopes":["all"]}`)
	o.do("tokens.revoke", byID, revoked.id())
	o.refuse(fault.Unauthorized, revoked.Get("token").Str, "contacts.list", `{}`)

	o.do("workspaces.create", `{"slug":"branch","modules":["crm"],"quota":1000000}`)
	branch := gjson.Get(o.run("--json", "--workspace", "branch", "tokens", "create", "--name", "branch", "--scopes", "all"), "data.token").Str
	o.as(branch, "contacts.create", `{"name":"Ana at the branch","email":"ana@example.com"}`)
	o.later(branch, "contacts.list", `{}`)
	o.refuse(fault.ResourceNotFound, branch, "contacts.get", byID, o.contact)
	o.refuse(fault.ModuleNotEnabled, branch, "tasks.list", `{}`)
	for _, operation := range []string{"accounts.list", "tokens.list", "workspaces.list", "grants.list"} {
		o.find(operation, `{}`)
	}
}

// addGrant signs in, and takes an OAuth client through consent.
func (o *office) addGrant() {
	login := o.post("/v1/auth/login", `{"username":"ana","password":"`+password+`"}`)
	cookie, err := http.ParseSetCookie(login.header.Get("Set-Cookie"))
	must(o.T, err)
	o.Session = cookie.Value
	param := func(address, name string) string {
		parsed, err := url.Parse(address)
		must(o.T, err)
		return parsed.Query().Get(name)
	}
	o.OAuthClient = gjson.GetBytes(o.post("/oauth/register",
		`{"client_name":"Assistant","redirect_uris":["https://assistant.example/back"],"token_endpoint_auth_method":"none"}`).body, "client_id").Str
	asked := send(o.T, http.MethodGet, o.url+"/oauth/authorize?"+url.Values{
		"client_id": {o.OAuthClient}, "response_type": {"code"}, "scope": {"crm:read"}, "code_challenge": {apptest.Challenge}, "code_challenge_method": {"S256"},
	}.Encode(), nil)
	approved := o.post("/v1/oauth/approve", fmt.Sprintf(`{"request":%q,"scopes":["crm:read"]}`, param(asked.header.Get("Location"), "request")),
		"Cookie", cookie.Name+"="+cookie.Value, "X-CSRF-Token", gjson.GetBytes(login.body, "data.csrf_token").Str)
	tokens := gjson.ParseBytes(o.post("/oauth/token", url.Values{
		"client_id": {o.OAuthClient}, "grant_type": {"authorization_code"}, "code_verifier": {apptest.Verifier},
		"code": {param(gjson.GetBytes(approved.body, "data.redirect").Str, "code")},
	}.Encode(), "Content-Type", "application/x-www-form-urlencoded").body)
	o.RefreshToken, o.AccessToken = tokens.Get("refresh_token").Str, tokens.Get("access_token").Str
}

// leaveWorkUndone gives a server without workers a job and a webhook's delivery.
func (o *office) leaveWorkUndone() {
	o.QueuedJob = o.do("table.convert", `{"input":[%q],"format":"jsonl","wait_seconds":0}`, o.table).id()
	o.do("leads.create", `{"name":"Not yet delivered"}`)
}

// record fills in the outcome of each call. It makes the refused calls first, so
// that the log already holds them when it is read.
func (o *office) record() {
	for _, c := range o.refused {
		if _, err := o.client(c.Token).Do(o.Context(), client.Request{Operation: c.Operation, Args: c.Args}); !errors.Is(err, c.Code) {
			o.Fatalf("%s %s: got %v, want %s", c.Operation, c.Args, err, c.Code)
		}
	}
	for i, c := range o.Calls {
		response, err := o.client(c.Token).Do(o.Context(), client.Request{Operation: c.Operation, Args: c.Args})
		if err != nil {
			o.Fatalf("%s %s: %v", c.Operation, c.Args, err)
		}
		if o.Calls[i].Data = response.Data; response.Stream != nil {
			o.Calls[i].Data = digest(o.T, response.Stream)
		}
		if string(response.Data) == "[]" || response.Replayed != c.Replayed {
			o.Fatalf("%s %s shows nothing: %s, replayed %t", c.Operation, c.Args, response.Data, response.Replayed)
		}
	}
	o.Calls = append(o.Calls, o.refused...)
}

func jsonf(format string, args ...any) json.RawMessage { return fmt.Appendf(nil, format, args...) }
