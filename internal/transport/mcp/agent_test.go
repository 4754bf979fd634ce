package mcp_test

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// The path uses only tools of the default list, and takes each id from an answer.
func TestAnAgentTakesALeadToADealWithAScan(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "tesseract")
	c := overHTTP(t, apptest.Start(t).Owner().Member(op.Agent), "")
	listed := c.tools()
	use := func(name, format string, args ...any) gjson.Result {
		t.Helper()
		if !slices.Contains(listed, name) {
			t.Errorf("%s is not in the default list", name)
		}
		return c.call(name, format, args...).Get("structuredContent")
	}

	table := use("files_create", `{"name":"leads.csv","text":"Full Name,E-mail,Company\nBen Okafor,ben@example.com,Okafor Tools\nAna Ruiz,not an address,Ruiz SA\n"}`)
	want(t, use("leads_import", `{"input":%q,"idempotency_key":"import"}`, table.Get("data.id")).Get("data.result.info"),
		"created", "1", "failed", "1", "problems.0.line", "3", "problems.0.column", "E-mail")
	lead := use("leads_list", `{"query":"okafor"}`).Get("data.0.id")
	deal := use("leads_convert", `{"id":%q,"create_deal":true}`, lead).Get("data.deal_id")

	_, text := c.fail(fault.InvalidInput, "image_ocr", `{"input":"scan.png"}`)
	contains(t, text, "files_upload_url", `"input":["file_`)
	scan := gjson.GetBytes(fetch(t, use("files_upload_url", `{"name":"scan.png"}`).Get("data"), printed(t, "Purchase order for marmalade")), "data.id")
	contains(t, use("image_ocr", `{"input":%q,"attach_to":%q}`, scan, deal).Get("data.result.text").Str, "marmalade")
	use("files_attach", `{"id":%q,"record_id":%q}`, scan, deal)
	contains(t, use("records_search", `{"query":"marmalade"}`).Get("data.#.id").Raw, scan.Str)

	_, text = c.fail(fault.ValidationFailed, "tasks_create", `{"title":"Follow up","deal_id":%q,"due_at":"soon"}`, deal)
	contains(t, text, "record_id", "2025-05-01T09:30:00Z")
	use("tasks_create", `{"title":"Follow up","record_id":%q,"due_at":"2030-05-01T09:00:00Z"}`, deal)
	contains(t, use("activity_timeline", `{"record_id":%q}`, deal).Raw, "scan.png", "scan.txt")
	want(t, use("tasks_list", `{"filter":"record_id:eq:%s"}`, deal), "data.#.title", `["Follow up"]`)

	mistake := use("deals_update", `{"id":%q,"name":"Wrong"}`, deal)
	_, text = c.fail(fault.ResourceNotFound, "requests_undo", `{"id":%q}`, deal)
	contains(t, text, "request_id that a write returned")
	use("requests_undo", `{"id":%q}`, mistake.Get("request_id"))
	want(t, use("deals_list", `{}`), "data.#.name", `["Okafor Tools"]`)
}

// printed returns a PNG of a line of text.
func printed(t *testing.T, line string) []byte {
	t.Helper()
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatal(err)
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 12, DPI: 300})
	if err != nil {
		t.Fatal(err)
	}
	page := image.NewGray(image.Rect(0, 0, 900, 160))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	(&font.Drawer{Dst: page, Src: image.Black, Face: face, Dot: fixed.P(40, 100)}).DrawString(line)
	var out bytes.Buffer
	if err := png.Encode(&out, page); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
