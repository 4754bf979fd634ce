package repair_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// An office is a workspace with a little of everything in it.
type office struct {
	apptest.Client
	ids map[string]string
}

func newOffice(tb testing.TB, c apptest.Client) office {
	tb.Helper()
	ids := map[string]string{}
	ids["acme"] = c.Do("companies.create", `{"name":"Acme"}`).ID()
	ids["ana"] = c.Do("contacts.create", `{"name":"Ana Ruiz","email":"ana@example.com","company_id":%q}`, ids["acme"]).ID()
	ids["bob"] = c.Do("contacts.create", `{"name":"Bob Stone"}`).ID()
	ids["deal"] = c.Do("deals.create", `{"name":"Acme renewal"}`).ID()
	ids["lead"] = c.Do("leads.create", `{"name":"Cy Young"}`).ID()
	ids["task"] = c.Do("tasks.create", `{"title":"Send the offer"}`).ID()
	ids["ticket"] = c.Do("tickets.create", `{"subject":"Cannot sign in"}`).ID()
	ids["maria"] = c.System().Do("accounts.create", `{"username":"maria.lopez","role":"agent"}`).ID()
	c.Do("custom_fields.create", `{"kind":"contacts","name":"tier","type":"choice","choices":["gold","silver"]}`)

	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 48))); err != nil {
		tb.Fatal(err)
	}
	ids["png"] = c.Upload("photo.png", &picture)
	ids["wav"] = c.Upload("talk.wav", bytes.NewReader(silence()))
	return office{c, ids}
}

// silence returns a WAV file of one second.
func silence() []byte {
	const rate = 44100
	le := binary.LittleEndian
	wav := append(le.AppendUint32([]byte("RIFF"), 36+rate), "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"...)
	wav = append(le.AppendUint32(le.AppendUint32(wav, rate), rate), "\x01\x00\x08\x00data"...)
	return append(le.AppendUint32(wav, rate), bytes.Repeat([]byte{128}, rate)...)
}

// mcp calls a tool as a model's client does, and returns the text that the model reads.
func (o office) mcp(t *testing.T, name, args string) (text string, failed bool) {
	t.Helper()
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + args + `}}`
	answer := gjson.Parse(o.http(t, http.MethodPost, "/mcp", body))
	if message := answer.Get("error.message"); message.Exists() {
		return message.Str, true
	}
	return answer.Get("result.content.0.text").Str, answer.Get("result.isError").Bool()
}

func (o office) http(t *testing.T, method, path, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, o.Server.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+o.Origin.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// A wrongCall is one case of testdata/calls.txt.
type wrongCall struct {
	name, args, mended string
	has, lacks         []string
}

func readCalls(t *testing.T, ids map[string]string) (calls []wrongCall) {
	t.Helper()
	data, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(os.Expand(string(data), func(name string) string { return ids[name] })) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch last := len(calls) - 1; first {
		case "", "#":
		case "+":
			calls[last].has = append(calls[last].has, rest)
		case "-":
			calls[last].lacks = append(calls[last].lacks, rest)
		case "=":
			calls[last].mended = rest
		default:
			calls = append(calls, wrongCall{name: first, args: rest})
		}
	}
	return calls
}

var (
	offeredCall = regexp.MustCompile(`If this is what you meant, send(?: it)?: (.*)\.`)
	offeredName = regexp.MustCompile(`(?m)^(?:Call|For this file use) (\w+)`)
)

func TestEachWrongCallCanBeMendedFromItsError(t *testing.T) {
	t.Parallel()
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		o := newOffice(t, c)
		made := c.Do("pdf.from_images", `{"input":[%q]}`, o.ids["png"]).Get("result.files.0.id")
		content := c.Do("files.download", `{"id":%q}`, made).Stream.Content
		defer content.Close()
		o.ids["pdf"] = c.Upload("report.pdf", content)
		for _, call := range readCalls(t, o.ids) {
			t.Run(call.name, func(t *testing.T) { o.try(t, call) })
		}
	})
}

func (o office) try(t *testing.T, call wrongCall) {
	if strings.HasPrefix(call.name, "audio") {
		testenv.Program(t, "ffmpeg")
	}
	text, failed := o.mcp(t, call.name, call.args)
	defer func() {
		if t.Failed() {
			t.Logf("%s %s\n%s", call.name, call.args, text)
		}
	}()
	if !failed {
		t.Fatal("the call succeeded")
	}
	for _, want := range call.has {
		if !strings.Contains(text, want) {
			t.Errorf("the error lacks %s", want)
		}
	}
	for _, unwanted := range call.lacks {
		if _, advice, _ := strings.Cut(text, "\n"); strings.Contains(advice, unwanted) {
			t.Errorf("the error has %s", unwanted)
		}
	}
	if rest, ok := strings.CutPrefix(call.mended, "needs "); ok {
		var program string
		program, call.mended, _ = strings.Cut(rest, " ")
		testenv.Program(t, program)
	}
	name, args, _ := strings.Cut(call.mended, " ")
	switch offer := offeredCall.FindStringSubmatch(text); {
	case (offer != nil) != (name == "") && (offer == nil || name == "none"):
		t.Fatalf("the error offers %q", offer)
	case name == "none":
		return
	case name == "":
		name, args = call.name, offer[1]
		if other := offeredName.FindStringSubmatch(text); other != nil {
			name = other[1]
		}
	}
	if o.Server.Catalog.ByName(name).Kind == op.KindMutation { // so that each case finds the office as it was
		var all schema.Args
		if err := json.Unmarshal([]byte(args), &all); err != nil {
			t.Fatal(err)
		}
		all["dry_run"] = schema.Marshal(true)
		args = string(all.JSON())
	}
	if again, failed := o.mcp(t, name, args); failed {
		t.Errorf("%s %s fails too: %s", name, args, again)
	}
}
