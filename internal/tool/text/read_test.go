package text

import (
	"encoding/base64"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

// printed has Ghostscript write a page that says the text, with one of its devices.
func printed(t *testing.T, device, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	page := "<</PageSize[300 100]>>setpagedevice /Helvetica 20 selectfont 20 40 moveto (" + text + ") show showpage"
	if out, err := exec.CommandContext(t.Context(), testenv.Program(t, "gs"), "-q", "-r200", "-sDEVICE="+device, "-o", path, "-c", page).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

func TestReadsEachKindOfFile(t *testing.T) {
	tooltest.Need(t, engine.Tesseract, engine.PDFToText, engine.Pandoc)
	typed := printed(t, "pdfwrite", "typed.pdf", "Invoice for cloves")
	mail := "From: ana@example.com\nSubject: Order\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee attached\n--b\n" +
		"Content-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString(tooltest.Read(t, typed)) + "\n--b--\n"
	for path, want := range map[string]struct {
		text string
		ocr  bool
	}{
		typed: {"Invoice for cloves", false},
		printed(t, "pdfimage8", "scan.pdf", "Invoice for pepper"):                 {"Invoice for pepper", true},
		printed(t, "pnggray", "misnamed.txt", "Invoice for saffron"):              {"Invoice for saffron", true},
		tooltest.Write(t, "a.csv", []byte("town\r\nLyon\r\n")):                    {"town Lyon", false},
		tooltest.Write(t, "wide.txt", []byte("\xff\xfe\xc5\x00s\x00e\x00")):       {"Åse", false},
		tooltest.Write(t, "a.html", []byte("<html><p>Tea &amp; milk</p></html>")): {"Tea & milk", false},
		tooltest.Write(t, "mail", []byte(mail)): {
			"From: ana@example.com Subject: Order Attachments: a.pdf See attached Attachment: a.pdf Invoice for cloves", false,
		},
	} {
		result := tooltest.Run(t, ReadTool(), tooltest.Params{"input": []string{path}})
		got := strings.Join(strings.Fields(result.Text), " ")
		if got != want.text || tooltest.Infos[Read](t, result)[0].OCR != want.ocr || len(result.Warnings)+len(result.Files) > 0 {
			t.Errorf("%s: got %q, %s, %q, want %v", filepath.Base(path), got, result.Info, result.Warnings, want)
		}
	}
	tooltest.BadFiles(t, ReadTool(), typed, nil)
	tooltest.Declarations(t, Tools())
}

func TestAScanIsNotReadAsEmptyWithoutOCR(t *testing.T) {
	tooltest.Need(t, engine.PDFToText)
	tooltest.Hide(t, engine.Tesseract)
	tooltest.Fail(t, ReadTool(), tooltest.Params{"input": []string{printed(t, "pdfimage8", "scan.pdf", "Invoice")}}, fault.MissingDependency)
	if got := tooltest.Run(t, ReadTool(), tooltest.Params{"input": []string{printed(t, "pdfwrite", "a.pdf", "Invoice")}}).Text; got != "Invoice" {
		t.Errorf("got %q", got)
	}
}
