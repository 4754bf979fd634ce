package toolapi

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func request(t *testing.T, scopes ...op.Scope) *handler.Request {
	type input struct {
		Input []op.File `json:"input" doc:"The files."`
	}
	declare := func(id string) *op.Operation {
		return op.Tool(op.Spec{ID: id, Summary: "Do it.", Example: "{}"}, func(context.Context, *tool.Run, input) (struct{}, error) { return struct{}{}, nil })
	}
	catalog, err := op.NewCatalog(append(Operations(),
		declare("image.resize").MayUse(engine.Vips), declare("video.trim").Needs(engine.FFmpeg), declare("pdf.merge"))...)
	if err != nil {
		t.Fatal(err)
	}
	return &handler.Request{Catalog: catalog, Caller: &op.Caller{
		Role: op.Agent, Scopes: scopes, Workspace: op.Workspace{Modules: op.Modules()},
		Patterns: []op.Patterns{{Deny: []string{"pdf.*"}}},
	}}
}

func TestListShowsWhatMayBeUsed(t *testing.T) {
	tooltest.Hide(t, engine.Vips, engine.FFmpeg)
	page, err := list(t.Context(), request(t, op.ToolsRun), listInput{})
	if err != nil || len(page.Items) != 2 {
		t.Fatal(page, err)
	}
	resize, trim := page.Items[0], page.Items[1]
	if !resize.Available || trim.Available || !slices.Equal(trim.Missing, []string{"ffmpeg"}) || !strings.Contains(trim.Hint, "ffmpeg") {
		t.Errorf("got %+v", page.Items)
	}
	if page, err := list(t.Context(), request(t), listInput{}); err != nil || len(page.Items) != 0 {
		t.Errorf("without the scope: %+v, %v", page, err)
	}
	_, err = list(t.Context(), request(t, op.ToolsRun), listInput{Category: "pdf"})
	if !errors.Is(err, fault.ValidationFailed) || !slices.Equal(fault.From(err).FieldErrors[0].AllowedValues, []string{"image", "video"}) {
		t.Errorf("a hidden category gave %v", err)
	}
}

func TestAToolThatNeedsOneOfTwoEngines(t *testing.T) {
	o := request(t).Catalog.ByID("pdf.merge").NeedsOneOf(engine.Pandoc, engine.LibreOffice)
	tooltest.Hide(t, engine.Pandoc, engine.LibreOffice)
	if got := summarize(o); got.Available || !slices.Equal(got.Missing, []string{"pandoc", "soffice"}) {
		t.Errorf("with neither: %+v", got)
	}
	t.Setenv(engine.Pandoc.Variable(), os.Args[0])
	if got := summarize(o); !got.Available {
		t.Errorf("with one: %+v", got)
	}
}

func TestGetHidesWhatMayNotBeUsed(t *testing.T) {
	r := request(t, op.ToolsRun)
	detail, err := get(t.Context(), r, getInput{"image.resize"})
	if err != nil || !strings.Contains(string(detail.InputSchema), `"input"`) || !slices.Equal(detail.OptionalEngines, []string{"vips"}) {
		t.Errorf("got %+v, %v", detail, err)
	}
	for _, id := range []string{"pdf.merge", "tools.list", "no.such"} {
		if _, err := get(t.Context(), r, getInput{id}); !errors.Is(err, fault.NotFound) || fault.From(err).ID != id {
			t.Errorf("%s gave %v", id, err)
		}
	}
}

func TestDiagnose(t *testing.T) {
	tooltest.Need(t, engine.QPDF)
	tooltest.Hide(t, slices.DeleteFunc(engine.All(), func(e *engine.Engine) bool { return e == engine.QPDF })...)
	report := Diagnose(t.Context())
	for _, e := range report.Engines {
		if found := e.Name == "qpdf"; e.Installed != found || (e.Version != "") != found {
			t.Errorf("got %+v", e)
		}
	}
	if strings.Count(report.Install, "ffmpeg") != 1 || strings.Contains(report.Install, "qpdf") {
		t.Errorf("the install command is %q", report.Install)
	}
}
