package pdf

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

// certificates returns the paths of a self-signed certificate with its key: as a .p12 with
// the password "pw", and in PEM.
func certificates(t *testing.T, name string, key crypto.Signer, days int) (p12, inPEM string) {
	t.Helper()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().AddDate(-1, 0, 0), NotAfter: time.Now().AddDate(0, 0, days)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	certificate, errParse := x509.ParseCertificate(der)
	bundle, errBundle := pkcs12.Modern.Encode(key, certificate, nil, "pw")
	private, errKey := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(errParse, errBundle, errKey); err != nil {
		t.Fatal(err)
	}
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	return tooltest.Write(t, "me.p12", bundle), tooltest.Write(t, "me.pem", both)
}

func TestSignaturesHoldForPdfsig(t *testing.T) {
	rsaKey, errRSA := rsa.GenerateKey(rand.Reader, 2048)
	curveKey, errCurve := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(errRSA, errCurve); err != nil {
		t.Fatal(err)
	}
	ana, _ := certificates(t, "Ana Ruiz", rsaKey, 30)
	_, ase := certificates(t, "Åse Nør", curveKey, 30)
	report := func(path string) (got string) {
		for _, s := range tooltest.Infos[Info](t, tooltest.Run(t, infoTool(), params{"input": []string{path}}))[0].Signatures {
			got += fmt.Sprintf("[%s %s %t %s]", s.Signer, s.Status, s.CoversWholeFile, s.Reason)
		}
		return got
	}
	once := run(t, signTool(), params{"certificate": ana, "password": "pw", "reason": "Geprüft"}, form(t))
	twice := run(t, signTool(), params{"certificate": ase, "x": 20, "y": 350}, once)
	verdict, _ := exec.CommandContext(t.Context(), testenv.Program(t, "pdfsig"), "-nocert", twice).CombinedOutput()
	if strings.Count(string(verdict), "Signature is Valid") != 2 || strings.Count(string(verdict), "- Total document signed") != 1 {
		t.Errorf("pdfsig says %s", verdict)
	}
	want(t, "the signatures", report(twice), "[Ana Ruiz intact false Geprüft][Åse Nør intact true ]")
	contains(t, "the page", textOf(t, twice), "Digitally signed by Åse Nør")
	forged := bytes.Replace(tooltest.Read(t, once), []byte("%PDF-1.7"), []byte("%PDF-1.6"), 1)
	want(t, "a changed file", report(tooltest.Write(t, "forged.pdf", forged)), "[Ana Ruiz altered true Geprüft]")

	withField := build(t, "field.pdf", "<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]>>>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 400]/Rotate 90/Resources<<>>/Annots[4 0 R]>>", "<</Type/Annot/Subtype/Widget/F 4/FT/Sig/T(Buyer)/Rect[20 20 60 220]>>")
	if box := ink(shown(t, run(t, signTool(), params{"certificate": ase, "field": "Buyer"}, withField), 1)); box.Dx() < 3*box.Dy() || box.Min.X < 20 || box.Max.Y > 60 {
		t.Errorf("the signature is at %v", box)
	}

	expired, _ := certificates(t, "Old", curveKey, -1)
	for param, bad := range map[string][]params{
		"password": {{"certificate": ana, "password": "wrong"}}, "field": {{"certificate": ase, "field": "Seller"}},
		"certificate": {{"certificate": expired, "password": "pw"}, {"certificate": withField}},
	} {
		for _, with := range bad {
			with["input"] = []string{withField}
			want(t, "the parameter", tooltest.Fail(t, signTool(), with, fault.InvalidInput).Param, param)
		}
	}
	tooltest.BadFiles(t, signTool(), once, params{"certificate": ase})
}
