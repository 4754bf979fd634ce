package pdf

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// least holds the parameters that tools require besides their input.
var least = map[string]params{
	"pdf.extract_pages": {"pages": "1"}, "pdf.delete_pages": {"pages": "1"}, "pdf.rotate": {"degrees": 90},
	"pdf.watermark": {"text": "DRAFT"}, "pdf.encrypt": {"password": "a"}, "pdf.fill_form": {"flatten": true},
}

func byID(id string) *op.Operation {
	catalog, _ := op.NewCatalog(Tools()...)
	return catalog.ByID(id)
}

func TestDeclarations(t *testing.T) { tooltest.Declarations(t, Tools()) }

func TestBadFiles(t *testing.T) {
	for _, o := range Tools() {
		good := book(t, "a")
		if o.ID == "pdf.from_images" {
			good = encodePNG(t, noise(40))
		}
		tooltest.BadFiles(t, o, good, least[o.ID])
	}
}

func TestRepair(t *testing.T) {
	tooltest.Need(t, engine.QPDF)
	whole := tooltest.Read(t, book(t, "a"))
	broken := tooltest.Write(t, "a.pdf", bytes.Replace(whole, []byte("%PDF-1.7"), []byte("%PDF-x.y"), 1))
	result := tooltest.Run(t, byID("pdf.merge"), params{"input": []string{broken}})
	want(t, "text", textOf(t, result.Files[0].Path), "a1|a2|a3")
	contains(t, "warnings", result.Warnings, "'a.pdf' is damaged or cut short, and was repaired")

	tooltest.Hide(t, engine.QPDF)
	e := tooltest.Fail(t, byID("pdf.merge"), params{"input": []string{broken}}, fault.InvalidInput)
	contains(t, "remediation", e.Remediation, "install qpdf")
}

func TestEncryptAndDecrypt(t *testing.T) {
	locked := run(t, encryptTool(), params{"password": "pä ss", "owner_password": "boss", "restrict": []string{"print"}}, book(t, "a"))
	want(t, "text", textOf(t, locked, "-upw", "pä ss"), "a1|a2|a3")
	for _, part := range []string{"R = 6", "print high resolution: not allowed", "extract for any purpose: allowed"} {
		contains(t, "encryption", program(t, "qpdf", "--show-encryption", "--password=boss", locked), part)
	}
	named := tooltest.Write(t, "locked.pdf", tooltest.Read(t, locked))
	e := tooltest.Fail(t, mergeTool(), params{"input": []string{book(t, "a"), named}}, fault.InvalidInput)
	contains(t, "message", e.Message, "'locked.pdf' is locked")
	for password, says := range map[any]string{nil: "is required", "": "must not be empty", "wrong": "does not open"} {
		e = tooltest.Fail(t, decryptTool(), params{"input": []string{named}, "password": password}, fault.InvalidInput)
		want(t, "param", e.Param, "password")
		contains(t, "message", e.Message, says)
	}
	for _, password := range []string{"pä ss", "boss"} {
		out := run(t, decryptTool(), params{"password": password}, locked)
		want(t, "text", textOf(t, out), "a1|a2|a3")
		want(t, "bookmarks", structureOf(t, out).Outlines, "[{Two 2} {Three 3}]")
	}
}

func TestRestrictedFilesOpen(t *testing.T) {
	for _, cipher := range [][]string{{"128", "--use-aes=y"}, {"256"}} {
		restricted := filepath.Join(t.TempDir(), "a.pdf")
		program(t, "qpdf", append(append([]string{"--encrypt", "", "boss"}, cipher...), "--modify=none", "--", book(t, "a"), restricted)...)
		numbered := run(t, numberPagesTool(), nil, restricted)
		want(t, "numbered", textOf(t, numbered), "a1 1|a2 2|a3 3")
		contains(t, "restrictions", program(t, "qpdf", "--show-encryption", numbered), "modify anything: not allowed")
		want(t, "merged", textOf(t, run(t, mergeTool(), nil, restricted)), "a1|a2|a3")
		want(t, "locked", textOf(t, run(t, encryptTool(), params{"password": "new"}, restricted), "-upw", "new"), "a1|a2|a3")
	}
}

func TestSamples(t *testing.T) {
	tooltest.Hide(t, engine.QPDF)
	for _, name := range []string{"cmyk-image", "google-doc-document", "pdflatex-forms", "pdflatex-outline"} {
		sample := testenv.Sample(t, "pdf/"+name+".pdf")
		want(t, name, textOf(t, run(t, mergeTool(), nil, sample)), textOf(t, sample))
		contains(t, name, textOf(t, run(t, numberPagesTool(), params{"text": "No. {page}"}, sample)), "No. 1")
	}
	locked := testenv.Sample(t, "pdf/libreoffice-writer-password.pdf")
	contains(t, "decrypted", textOf(t, run(t, decryptTool(), params{"password": "openpassword"}, locked)), "Lorem ipsum")
}
