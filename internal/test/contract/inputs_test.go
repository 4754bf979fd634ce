package contract

import (
	"archive/zip"
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// input returns the id of a new file that fits its name in an operation's example.
func (f *office) input(o *op.Operation, name string) string {
	f.Helper()
	if strings.HasPrefix(name, "file_") {
		name = "table.csv"
	}
	var content string
	switch extension := filepath.Ext(name); {
	case o.Group() == "checksum": // the example expects the sum of no bytes
	case o.Kind == op.KindJob && isKind(f.Catalog, o.Group()):
		content = f.importable(o)
	case o.ID == "pdf.decrypt":
		return f.output("pdf.encrypt", `{"input":[%q],"password":%s}`, f.owner.Upload(name, strings.NewReader(document())), gjson.Get(o.Example, "password").Raw)
	case o.ID == "table.query":
		content = "region,amount\nNorth,5\n"
	case extension == ".srt":
		content = "1\n00:00:01,000 --> 00:00:02,000\nHello\n"
	case extension == ".eml":
		content = "From: ana@example.com\r\nSubject: Order\r\n\r\nTwo, please.\r\n"
	case extension == ".p12":
		content = certificate(f.T, gjson.Get(o.Example, "password").Str)
	case extension == ".csv":
		content = "town,people\n" + marker("files") + ",5\n"
	case extension == ".png":
		content = picture(100, 70)
	case extension == ".jpg":
		content = photo()
	case extension == ".pdf":
		content = document()
	case extension == ".zip":
		content = zipped("a.jpg", photo())
	case extension == ".docx":
		testenv.Program(f, "pandoc")
		return f.output("document.convert", `{"input":[%q],"format":"docx"}`, f.owner.Upload("report.md", strings.NewReader("# Report")))
	case o.Group() == "audio" || o.Group() == "video" || o.Group() == "speech":
		content = clip(f.T, extension)
	default:
		f.Fatalf("the example of %s names %s, and office.input cannot make such a file", o.ID, name)
	}
	return f.owner.Upload(name, strings.NewReader(content))
}

func (f *office) output(tool, format string, args ...any) string {
	return f.owner.Do(tool, format, args...).Get("result.files.0.id")
}

// importable returns a table of one record, under the heading that the example maps.
func (f *office) importable(o *op.Operation) string {
	heading := gjson.Get(o.Example, "mapping.@keys.0").Str
	if field := f.Catalog.ByID(o.Group() + ".create").Input.Lookup("record_id"); field != nil && field.Required {
		return heading + ",record_id\nImported," + f.thing("con_01j0") + "\n"
	}
	if o.Group() == "payments" {
		return heading + ",invoice_id,amount_cents\nImported," + f.issued() + ",1\n"
	}
	return heading + "\nImported\n"
}

var photo = sync.OnceValue(func() string {
	var data bytes.Buffer
	_ = jpeg.Encode(&data, image.NewGray(image.Rect(0, 0, 1000, 700)), nil) // a buffer takes it all
	return data.String()
})

func zipped(name, content string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	entry, _ := archive.Create(name) // a buffer takes it all
	_, _ = io.WriteString(entry, content)
	_ = archive.Close()
	return data.String()
}

// document returns a PDF of eight pages with text, and a form on the first.
func document() string {
	const widget = `/Type/Annot/Subtype/Widget/P 8 0 R/F 4/Rect[9 9 99 29]`
	text := "BT /F 12 Tf 9 99 Td (A page of the report, with enough text to count as read) Tj ET"
	objects := []string{
		`<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[5 0 R 6 0 R]/DA(/F 12 Tf 0 g)/DR<</Font<</F 3 0 R>>>>>>>>`,
		`<</Type/Pages/Count 8/Kids[8 0 R 9 0 R 10 0 R 11 0 R 12 0 R 13 0 R 14 0 R 15 0 R]>>`,
		`<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>`,
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(text), text),
		`<<` + widget + `/FT/Tx/T(Name)/DA(/F 12 Tf 0 g)>>`,
		`<<` + widget + `/FT/Btn/T(Agree)/V/Off/AS/Off/AP<</N<</Yes 7 0 R/Off 7 0 R>>>>>>`,
		"<</Type/XObject/Subtype/Form/BBox[0 0 9 9]/Length 3>>\nstream\nq Q\nendstream",
	}
	for annotations := "/Annots[5 0 R 6 0 R]"; len(objects) < 15; annotations = "" {
		objects = append(objects, `<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents 4 0 R/Resources<</Font<</F 3 0 R>>>>`+annotations+`>>`)
	}
	var body, index strings.Builder
	body.WriteString("%PDF-1.7\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", body.Len())
		fmt.Fprintf(&body, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 16\n0000000000 65535 f \n%strailer\n<</Size 16/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", &body, &index, body.Len())
}

// clip returns 46 seconds of a tone, with a small picture where the format has one.
func clip(t *testing.T, extension string) string {
	if made, ok := clips.Load(extension); ok {
		return made.(string)
	}
	path := filepath.Join(t.TempDir(), "clip"+extension)
	output, err := exec.CommandContext(t.Context(), testenv.Program(t, "ffmpeg"), "-v", "error",
		"-f", "lavfi", "-i", "sine=r=8000:d=46", "-f", "lavfi", "-i", "color=s=32x32:r=1:d=46", path).CombinedOutput()
	if err != nil {
		t.Fatalf("ffmpeg: %v: %s", err, output)
	}
	content, err := os.ReadFile(path)
	must(t, err)
	clips.Store(extension, string(content))
	return string(content)
}

var clips sync.Map

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	content, err := io.ReadAll(r)
	must(t, err)
	return string(content)
}

// certificate returns a PKCS #12 file with a key and its own certificate.
func certificate(t *testing.T, password string) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Ana"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	signed, err := x509.ParseCertificate(der)
	must(t, err)
	data, err := pkcs12.Modern.Encode(key, signed, nil, password)
	must(t, err)
	return string(data)
}
