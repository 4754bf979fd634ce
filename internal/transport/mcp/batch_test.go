package mcp_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/transport/mcp"
)

const (
	notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	mixedBatch   = `[{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"contacts_create","arguments":{"name":"Ana"},"_meta":{"progressToken":1}}},` +
		notification + `,7,{"jsonrpc":"2.0","id":"b","method":"nothing"},{"jsonrpc":"2.0","id":"c","method":"ping"}]`
)

func wantMixedAnswers(t *testing.T, answers gjson.Result) {
	t.Helper()
	want(t, answers, "#", "4", `#(id=="a").result.structuredContent.data.name`, "Ana", `#(id=="b").error.code`, "-32601",
		`#(id=="c").result`, "{}", `#(error.code==-32600).error.data.code`, "bad_request")
}

func TestBatchesOverHTTP(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	send := func(message string, header ...string) *http.Response {
		return post(t, owner.Server.URL+"/mcp", owner.Origin.Token, message, append(header, "Accept", "application/json, text/event-stream")...)
	}
	wantMixedAnswers(t, answer(t, send(mixedBatch)))                                       //nolint:bodyclose // answer closes it
	wantMixedAnswers(t, answer(t, send(mixedBatch, "Mcp-Protocol-Version", "2025-03-26"))) //nolint:bodyclose // answer closes it
	for _, refused := range [][]string{
		{mixedBatch, "Mcp-Protocol-Version", "2025-06-18"}, {mixedBatch, "Idempotency-Key", "k"}, {"[" + strings.Repeat("1,", 100) + "1]"},
	} {
		want(t, answer(t, send(refused[0], refused[1:]...)), "error.code", "-32600") //nolint:bodyclose // answer closes it
	}
	owner.Do("contacts.list", `{}`).Want("*.name", "Ana|Ana")
	response := send("[" + notification + "]")
	if response.Body.Close(); response.StatusCode != http.StatusAccepted {
		t.Errorf("a batch of notifications got %s", response.Status)
	}
}

func TestBatchesOverStdio(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	firstAnswer := func(version string) gjson.Result {
		in := request("initialize", strings.Replace(initialize, "2025-06-18", version, 1)) + "\n[" + notification + "]\n" + mixedBatch
		var out strings.Builder
		stdio := mcp.Stdio{Config: mcp.Config{Invoker: owner.Server.Pipeline, Catalog: owner.Server.Catalog}, Origin: owner.Origin}
		if err := stdio.Serve(t.Context(), strings.NewReader(in), &out); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(out.String()) {
			if !strings.Contains(line, "protocolVersion") {
				return gjson.Parse(line)
			}
		}
		return gjson.Result{}
	}
	wantMixedAnswers(t, firstAnswer("2025-03-26"))
	want(t, firstAnswer("2025-06-18"), "error.code", "-32600")
}
