package pdf

import (
	"bytes"
	"cmp"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/pkcs7"

	"github.com/bureauhq/bureau/internal/tool/typeface"
)

// The statuses of a signature.
const (
	intact    = "intact"
	altered   = "altered"
	unchecked = "unchecked"
)

// A Signature describes one digital signature. Nothing here says that its certificate's
// issuer is to be trusted, or that the certificate has not been revoked.
type Signature struct {
	Field           string    `json:"field"`
	Status          string    `json:"status" is:"enum=intact|altered|unchecked" doc:"intact if the signed bytes are as the certificate's key signed them; unchecked for a kind that is not known."`
	CoversWholeFile bool      `json:"covers_whole_file" doc:"Whether nothing has been added since, such as another signature or a change."`
	Signer          string    `json:"signer,omitempty" doc:"Whom the certificate names. Whether its issuer is to be trusted is not checked."`
	Issuer          string    `json:"issuer,omitempty"`
	SelfSigned      bool      `json:"self_signed" doc:"Whether the signer issued the certificate, so that anyone could have."`
	ValidUntil      time.Time `json:"valid_until,omitzero" doc:"When the certificate expires."`
	SignedAt        time.Time `json:"signed_at,omitzero" doc:"By the signer's own clock."`
	Reason          string    `json:"reason,omitempty"`
	Location        string    `json:"location,omitempty"`

	// end is where the signed bytes do.
	end int
}

// signatures checks the document's signatures, and returns them in the order of signing.
func (d *document) signatures() (all []Signature, _ error) {
	if !d.signed() {
		return nil, nil
	}
	file, err := os.ReadFile(d.Path)
	if err != nil {
		return nil, err
	}
	for _, f := range d.fields() {
		value := d.dict(f.get("V"))
		if f.kind != signatureField || value == nil {
			continue
		}
		s := Signature{Field: f.name, Status: altered, Reason: d.text(value["Reason"]), Location: d.text(value["Location"]), SignedAt: d.date(value["M"])}
		var n [4]int
		for i, number := range d.array(value["ByteRange"]) {
			n[i%4] = int(max(-1, min(d.number(number), float64(len(file)+1))))
		}
		// All but the signature itself must be signed, up to the end of its revision.
		if from, to := n[1], n[2]; n[0] == 0 && from > 0 && to > from+2 && n[3] >= 0 && to+n[3] <= len(file) && file[from] == '<' && file[to-1] == '>' {
			s.end = to + n[3]
			s.CoversWholeFile = len(bytes.Trim(file[s.end:], blanks)) == 0
			s.check(d.name(value["SubFilter"]), file[from+1:to-1], slices.Concat(file[:from], file[to:s.end]))
		}
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b Signature) int { return cmp.Compare(a.end, b.end) })
	return all, nil
}

// check verifies a signature, which is in hex, over the signed bytes.
func (s *Signature) check(kind string, encoded, signed []byte) {
	padded, err := hex.DecodeString(string(bytes.Join(bytes.Fields(encoded), nil)))
	if err != nil {
		return
	}
	s.Status = unchecked
	var outer asn1.RawValue
	if _, err := asn1.Unmarshal(padded, &outer); err == nil {
		padded = outer.FullBytes
	}
	_ = catchPanic(func() error { // a signature that cannot be read stays unchecked
		message, err := pkcs7.Parse(padded)
		if err != nil || len(message.Signers) != 1 {
			return err
		}
		c, err := pkcs7.GetCertFromCertsByIssuerAndSerial(message.Certificates, message.Signers[0].IssuerAndSerialNumber)
		if c == nil {
			return err
		}
		s.Signer, s.Issuer, s.ValidUntil, s.SelfSigned = nameOf(c.Subject), nameOf(c.Issuer), c.NotAfter.UTC(), bytes.Equal(c.RawSubject, c.RawIssuer)
		if kind != "adbe.pkcs7.detached" && kind != "ETSI.CAdES.detached" {
			return nil
		}
		if err = pkcs7.CheckSignature(c, message.Signers[0], signed); err == nil {
			s.Status = intact
		} else if !errors.Is(err, pkcs7.ErrUnsupportedAlgorithm) {
			s.Status = altered
		}
		return nil
	})
}

func nameOf(subject pkix.Name) string {
	return typeface.OneLine(cmp.Or(subject.CommonName, subject.String()))
}
