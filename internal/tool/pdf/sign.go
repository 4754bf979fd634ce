package pdf

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/pkcs7"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/image"
)

type signInput struct {
	PDFs
	Certificate op.File        `json:"certificate" is:"required" doc:"The certificate with its private key: a .p12, .pfx or PEM file."`
	Password    *tool.Password `json:"password" is:"secret,max=1000" doc:"The password of the .p12 or .pfx file."`
	Key         *op.File       `json:"key" doc:"The private key in PEM, if the certificate's file does not hold it."`
	Reason      string         `json:"reason" is:"max=200" doc:"Why it is signed, such as Approved."`
	Location    string         `json:"location" is:"max=200" doc:"Where it is signed."`
	Field       string         `json:"field" is:"max=200" doc:"The name of an empty signature field to sign in. By default a field is added."`
	Visible     bool           `json:"visible" doc:"Show who signed and when. Giving an image, a page or a spot does so too."`
	Image       *op.File       `json:"image" doc:"An image to show instead, such as a handwritten signature."`
	Page        int            `json:"page" is:"min=1" doc:"The page on which it is shown. By default the last."`
	Spot
}

// Signed describes a PDF that was signed.
type Signed struct {
	Name       string      `json:"name"`
	Signatures []Signature `json:"signatures" doc:"All that it now has, the new one last."`
}

func signTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.sign",
		Summary:     "Sign PDFs digitally, with a certificate.",
		Description: "Earlier signatures stay valid. Sign last: any other tool's change ends a signature. The time is this machine's, with no time stamp from an authority.",
		Example:     `{"input": ["contract.pdf"], "certificate": "ana.p12", "password": "correct horse", "reason": "Approved"}`,
	}, func(ctx context.Context, r *tool.Run, in signInput) (tool.Infos[Signed], error) {
		s := signing{signInput: in, now: time.Now().UTC()}
		var err error
		if s.identity, err = in.identity(); err != nil {
			return tool.Infos[Signed]{}, err
		}
		if s.appearance, err = s.drawing(ctx, r); err != nil {
			return tool.Infos[Signed]{}, err
		}
		return each(ctx, r, in.Input, s.sign)
	}).MayUse(image.Engines()...)
}

func (in signInput) Validate() error {
	if in.Field != "" && (in.Page > 0 || in.Spot != Spot{}) {
		return fault.InvalidParam("field", "has its own place, and cannot be given with a page or a spot")
	}
	return cmp.Or(in.Password.Check("password"), in.Spot.Validate())
}

type signing struct {
	signInput
	identity identity
	now      time.Time
	// appearance is nil for a signature that is not shown.
	appearance drawing
}

func (s signing) drawing(ctx context.Context, r *tool.Run) (drawing, error) {
	switch {
	case s.Image != nil:
		return drawImage(ctx, r, *s.Image)
	case !s.Visible && s.Field == "" && s.Page == 0 && s.Spot == Spot{}:
		return nil, nil
	}
	lines := []string{"Digitally signed by " + nameOf(s.identity.certificate.Subject), s.now.Format("2006-01-02 15:04 MST"), s.Reason, s.Location}
	return drawLines("visible", slices.DeleteFunc(lines, func(line string) bool { return line == "" }), 9, "0 g ")
}

func (s signing) sign(ctx context.Context, r *tool.Run, d *document) (Signed, error) {
	d, err := readyToSign(ctx, r, d)
	if err != nil {
		return Signed{}, err
	}
	original, err := os.ReadFile(d.Path)
	if err != nil {
		return Signed{}, err
	}
	room := 4096 + len(s.identity.certificate.Raw)
	for _, c := range s.identity.chain {
		room += len(c.Raw)
	}
	u := d.update()
	value := types.Dict{
		"Type": types.Name("Sig"), "Filter": types.Name("Adobe.PPKLite"), "SubFilter": types.Name("adbe.pkcs7.detached"),
		"M": types.StringLiteral(types.DateString(s.now)), "ByteRange": openRange, "Contents": types.NewHexLiteral(make([]byte, room)),
	}
	for key, text := range map[string]string{"Name": nameOf(s.identity.certificate.Subject), "Reason": s.Reason, "Location": s.Location} {
		if text != "" {
			value[key] = textObject(text)
		}
	}
	if err := s.addField(u, d.add(value)); err != nil {
		return Signed{}, err
	}
	signed, err := u.appendTo(original)
	if err != nil {
		return Signed{}, damaged(d.File, err)
	}
	if err := s.identity.writeSignature(signed, len(original), value["Contents"].PDFString()); err != nil {
		return Signed{}, fault.Newf(fault.Failed, "The key of '%s' cannot make a signature.", s.Certificate.Name).WithCause(err)
	}
	out := op.File{Name: d.Name, Path: r.Output(d.outputName())}
	if err := os.WriteFile(out.Path, signed, 0o666); err != nil {
		return Signed{}, err
	}
	return checkSigned(ctx, r, out)
}

// readyToSign returns the document whose bytes the signature follows. One with no
// signature yet is written afresh, so that its cross-references are sound.
func readyToSign(ctx context.Context, r *tool.Run, d *document) (*document, error) {
	if d.encrypted() {
		return nil, tool.BadInput(d, "is encrypted, with restrictions such as on changes").WithRemediation("Remove them with pdf.decrypt, and sign the file that it makes.")
	}
	for _, reference := range d.array(d.dict(d.dict(d.catalog["Perms"])["DocMDP"])["Reference"]) {
		if d.name(d.dict(reference)["TransformMethod"]) == "DocMDP" && d.number(d.dict(d.dict(reference)["TransformParams"])["P"]) == 1 {
			return nil, tool.BadInput(d, "has been certified by someone who allows no change, nor a further signature")
		}
	}
	if d.signed() {
		return d, nil
	}
	return d.rewritten(ctx, r)
}

// addField puts the signature in the field that was named, or in a new one.
func (s signing) addField(u *update, value types.IndirectRef) error {
	form := u.section(u.catalog, "AcroForm")
	form["SigFlags"] = types.Integer(3) // it has signatures, and may only be appended to
	u.markChanged(*u.pdf.Root, u.catalog["AcroForm"])
	taken, empty := map[string]bool{}, []string{}
	for _, f := range u.fields() {
		if taken[f.name] = true; f.kind != signatureField || f.get("V") != nil || idOf(f.ref) == 0 {
			continue
		}
		if empty = append(empty, f.name); f.name == s.Field {
			u.dict(f.ref)["V"] = value
			u.markChanged(f.ref, f.widgets[0])
			s.show(u.document, u.dict(f.widgets[0]), u.rotationAt(f.widgets[0]))
			return nil
		}
	}
	if s.Field != "" {
		return fault.InvalidParam("field", "is not an empty signature field of '%s', which has %s%s", u.Name, cmp.Or(strings.Join(empty, ", "), "none"), schema.DidYouMean(s.Field, empty))
	}
	if s.Page > len(u.pages) {
		return fault.InvalidParam("page", "is %d, but '%s' ends at page %d", s.Page, u.Name, len(u.pages))
	}
	index := cmp.Or(s.Page, len(u.pages)) - 1
	p := u.pages[index]
	const printedAndLocked = 1<<2 | 1<<7
	widget := types.Dict{
		"Type": types.Name("Annot"), "Subtype": types.Name("Widget"), "FT": types.Name("Sig"), "T": textObject(unused(taken, "Signature")),
		"V": value, "P": p.ref, "F": types.Integer(printedAndLocked), "Rect": rectangle{}.array(),
	}
	if s.appearance != nil {
		mark, size := s.appearance(u.document)
		box, err := s.on(u.document, index, size)
		if err != nil {
			return err
		}
		widget["Rect"] = u.view(p).toPage.bounds(box).array()
		s.appearance = func(*document) (types.Object, point) { return mark, size }
		s.show(u.document, widget, quarterTurns(u.number(p.Dict["Rotate"])))
	}
	ref := u.add(widget)
	p.Dict["Annots"], form["Fields"] = append(slices.Clone(u.array(p.Dict["Annots"])), ref), append(slices.Clone(u.array(form["Fields"])), ref)
	u.markChanged(p.ref)
	return nil
}

// rotationAt returns that of the page which has a widget.
func (d *document) rotationAt(widget types.Object) int {
	for _, p := range d.pages {
		if slices.ContainsFunc(d.array(p.Dict["Annots"]), func(o types.Object) bool { return idOf(o) == idOf(widget) }) {
			return quarterTurns(d.number(p.Dict["Rotate"]))
		}
	}
	return 0
}

// show draws the signature upright in the middle of its widget, on a page that is turned.
func (s signing) show(d *document, widget types.Dict, degrees int) {
	box := viewOf(d.rectangle(widget["Rect"]), degrees).size
	if box.x <= 0 || box.y <= 0 {
		return
	}
	mark, size := s.appearance(d)
	factor := min(box.x/size.x, box.y/size.y)
	at := stretch(factor, factor).then(shift((box.x-size.x*factor)/2, (box.y-size.y*factor)/2))
	form, m := d.addForm(box, types.Dict{"XObject": types.Dict{"Mark": mark}}, at.String()+" cm /Mark Do"), turn(float64(degrees))
	d.dict(form)["Matrix"] = types.NewNumberArray(m[:]...)
	widget["AP"] = types.Dict{"N": form}
}

// openRange keeps room for a ByteRange, whose numbers are known only once it is written.
var openRange = types.NewIntegerArray(0, 2e9, 2e9, 2e9)

// writeSignature fills in, within the revision that begins at start, which bytes are signed and
// the signature over them. Blank is what keeps the place of that.
func (id identity) writeSignature(file []byte, start int, blank string) error {
	from, at := bytes.Index(file[start:], []byte(blank)), bytes.Index(file[start:], []byte(openRange.PDFString()))
	if from < 0 || at < 0 {
		return errors.New("the signature's dictionary was not written")
	}
	from += start
	to := from + len(blank)
	copy(file[start+at:], fmt.Sprintf("%-*s", len(openRange.PDFString()), fmt.Sprintf("[0 %d %d %d]", from, to, len(file)-to)))
	digest := sha256.New()
	digest.Write(file[:from])
	digest.Write(file[to:])
	message, err := pkcs7.NewSignedData()
	if err == nil {
		err = message.AddSigner(id.certificate, id.key, digest.Sum(nil), pkcs7.OIDDigestAlgorithmSHA256, pkcs7.SignerInfoConfig{})
	}
	if err != nil {
		return err
	}
	for _, c := range id.chain {
		if err := message.AddCertificate(c); err != nil {
			return err
		}
	}
	encoded, err := message.Finish()
	if err != nil || hex.EncodedLen(len(encoded)) > len(blank)-2 {
		return errors.Join(err, errors.New("the signature was not encoded"))
	}
	hex.Encode(file[from+1:], encoded)
	return nil
}

// checkSigned reads the output as pdf.info does.
func checkSigned(ctx context.Context, r *tool.Run, file op.File) (Signed, error) {
	var all []Signature
	d, err := parse(ctx, file, "")
	if err == nil {
		all, err = d.signatures()
	}
	if err != nil || len(all) == 0 || all[len(all)-1].Status != intact || !all[len(all)-1].CoversWholeFile {
		return Signed{}, fault.Newf(fault.Failed, "'%s' cannot take a valid signature.", file.Name).WithCause(err).WithRemediation("Run pdf.repair on it first.")
	}
	for _, earlier := range all[:len(all)-1] {
		if earlier.Status == altered {
			r.Warnf("The earlier signature in the field '%s' was not valid, and still is not.", earlier.Field)
		}
	}
	return Signed{Name: file.Name, Signatures: all}, nil
}
