package fault_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
)

// examples returns an error of each code, with the code's own fields filled in.
func examples() []*fault.Error {
	all := []*fault.Error{
		fault.NeedsScope("crm:write"), fault.NeedsModule("crm"), fault.NeedsAuthMethod("oauth"),
		fault.NeedsEngine("ffmpeg", "apt install ffmpeg"), fault.NoResource("contact", "con_1"), fault.NoSuch("file", "file_1"),
		fault.NoOperation("nothing", nil), fault.Exists("con_1", "Taken."), fault.KeyReused("k"), fault.StaleVersion("con_1", 3),
		fault.OverSize("The body", 10), fault.InvalidFields(fault.Field("name", "is required")),
		fault.RetryAfter(fault.RateLimited, 0, "Wait."), fault.RetryAfter(fault.Unavailable, 1500*time.Millisecond, "Wait."),
		fault.InvalidParam("quality", "must be at most 100"), fault.TimedOut(time.Second), fault.EngineFailed("gs", 1, ""),
		fault.NeedsApproval("apr_1", "https://bureau.test/a", "a rule applies"), fault.NotApproved("apr_1", "No."),
		fault.OverBudget("daily_runs", 1, 0, time.Unix(1e9, 0)),
	}
	for _, row := range fault.All() {
		if !slices.ContainsFunc(all, func(e *fault.Error) bool { return e.Code == row.Code }) {
			all = append(all, fault.New(row.Code))
		}
	}
	for _, e := range all {
		_ = e.Stamp("req_1", "https://bureau.test")
	}
	return all
}

func decode[T any](t *testing.T, v any) (out T) {
	t.Helper()
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestBothFormsCarryEachCodesFields(t *testing.T) {
	type object = map[string]json.RawMessage
	for _, e := range examples() {
		row := e.Code.Info()
		flat := decode[object](t, e)
		for _, name := range append([]string{"code", "message", "request_id", "docs_url", "retryable", "remediation"}, row.Fields...) {
			if flat[name] == nil {
				t.Errorf("%s: the flat form lacks %s", e.Code, name)
			}
		}
		detail := decode[struct{ Error struct{ Detail object } }](t, fault.Envelope{Error: e}).Error.Detail
		if want := 1 + len(row.Fields); row.Tagged && len(detail) != want || !row.Tagged && detail != nil {
			t.Errorf("%s: detail is %s", e.Code, detail)
		}
		if back := decode[fault.Envelope](t, fault.Envelope{Error: e}).Error; !reflect.DeepEqual(back, e) {
			t.Errorf("over HTTP, %#v became %#v", e, back)
		}
	}
}

func TestAnUnknownCodeDecodes(t *testing.T) {
	var envelope fault.Envelope
	if err := json.Unmarshal([]byte(`{"error":{"code":"new_thing","message":"M","retryable":true,"extra":1}}`), &envelope); err != nil {
		t.Fatal(err)
	}
	if e := envelope.Error; !errors.Is(e, fault.Code("new_thing")) || !e.Retryable || e.Code.Info().ExitCode != 1 {
		t.Errorf("got %#v", e)
	}
	if json.Unmarshal([]byte(`{"error":{}}`), &envelope) == nil {
		t.Error("an envelope with no code decoded")
	}
}

func TestFrom(t *testing.T) {
	shared := fault.New(fault.Conflict)
	for err, want := range map[error]fault.Code{
		fmt.Errorf("wrapped: %w", shared):           fault.Conflict,
		fmt.Errorf("wrapped: %w", context.Canceled): fault.Cancelled,
		io.ErrShortWrite:                            fault.InternalError,
	} {
		if got := fault.From(err).Stamp("req_1", ""); !errors.Is(got, want) {
			t.Errorf("%v: got %v, want %s", err, got, want)
		}
	}
	if shared.RequestID != "" || fault.From(nil) != nil {
		t.Error("From must copy an error, and pass nil on")
	}
}

func TestTheCauseStaysPrivate(t *testing.T) {
	cause := errors.New("open /srv/private.db")
	for _, e := range []*fault.Error{fault.From(cause), fault.Recovered(cause)} {
		flat, _ := json.Marshal(e)
		wrapped, _ := json.Marshal(fault.Envelope{Error: e})
		if shown := e.Error() + string(flat) + string(wrapped); strings.Contains(shown, "private") {
			t.Errorf("the cause shows in %s", shown)
		}
		if !strings.Contains(e.Unwrap().Error(), "private") {
			t.Errorf("%s has lost its cause", e.Code)
		}
	}
}

func ExampleInvalidParams() {
	e := fault.InvalidParams(fault.Field("width", "is required"), fault.Field("quality", "must be at most %d", 100))
	fmt.Println(e.Summary())
	fmt.Println(len(e.FieldErrors), errors.Is(e, fault.InvalidInput))
	// Output:
	// invalid input for 'quality': must be at most 100
	// 2 true
}

func TestFieldErrorsStopAtAHundredAndSaySo(t *testing.T) {
	fields := make([]fault.FieldError, 130)
	for i := range fields {
		fields[i] = fault.Field(strconv.Itoa(i), "is not known")
	}
	for _, e := range []*fault.Error{fault.InvalidFields(fields...), fault.InvalidParams(fields[0], fields[1:]...)} {
		if len(e.FieldErrors) != 100 || !strings.Contains(e.Message, "30 more") {
			t.Errorf("%s lists %d fields, and says %q", e.Code, len(e.FieldErrors), e.Message)
		}
	}
}

func TestTheKnownNamesAreGivenOnce(t *testing.T) {
	x, y := fault.Field("x", "is not known"), fault.Field("y", "is not known")
	x.AllowedValues, y.AllowedValues = []string{"text", "opacity"}, []string{"text", "opacity"}
	for _, e := range []*fault.Error{fault.InvalidParams(x), fault.InvalidParams(x, y), fault.InvalidFields(x, y)} {
		if strings.Count(e.Error(), "text, opacity") != 1 {
			t.Errorf("got %v", e)
		}
	}
}

func TestALongNameIsCut(t *testing.T) {
	e := fault.InvalidFields(fault.Field(strings.Repeat("é", 1000), "is not known"))
	if got := e.FieldErrors[0].Field; got != strings.Repeat("é", 150)+"…" {
		t.Errorf("the field is %q", got)
	}
}
