package console

import (
	"fmt"
	"image/color"
	"net/http"
	"net/url"
	"strings"

	"github.com/boombuler/barcode/qr"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// codeStep marks the address of the sign-in's second page.
const codeStep = "code"

// beginCode asks for the second factor of someone whose password was right.
func (v *visit) beginCode(sent url.Values) *fault.Error {
	result := v.invoke(op.Call{Operation: "auth.begin_login", Text: values("username", sent.Get("username"), "password", sent.Get("password"))})
	if result.Err != nil {
		return result.Err
	}
	return v.askForCode(as[object](result.Data).text("ticket"), nil)
}

func (v *visit) askForCode(ticket string, failure *fault.Error) *fault.Error {
	return v.show("code", page{
		Title: "Enter your code", Lead: "Open your authenticator app, or use one of your recovery codes.", Failed: failure,
		Body: struct{ Action, Restart, Ticket string }{v.here(codeStep, "1"), v.here(codeStep, ""), ticket},
	})
}

func (v *visit) finishCode() *fault.Error {
	sent, failure := v.receive()
	if failure != nil {
		return failure
	}
	result := v.invoke(op.Call{Operation: "auth.finish_login", Text: values("ticket", sent.Get("ticket"), "code", sent.Get("code"))})
	if result.Err != nil {
		return v.askForCode(sent.Get("ticket"), result.Err)
	}
	return v.entered(result)
}

// factorPage is the body of the page on which people manage their second factor.
type factorPage struct {
	// Secret, URI and QR are set while an app is being set up.
	Secret, URI string
	QR          *qrCode
	// RecoveryCodes are set the one time that they are shown.
	RecoveryCodes []string `json:"recovery_codes"`
}

// factorSteps maps each button of the page to its operation.
var factorSteps = map[string]string{
	"begin": "auth.begin_second_factor", "enable": "auth.enable_second_factor",
	"renew": "auth.renew_recovery_codes", "disable": "auth.disable_second_factor",
}

func (v *visit) secondFactor() *fault.Error {
	p := page{Title: "Second factor", Section: "settings", Up: &link{Text: "Settings", Href: Root + "settings"}}
	var body factorPage
	if v.r.Method == http.MethodPost {
		sent, failure := v.receive()
		id := factorSteps[sent.Get("step")]
		if failure != nil {
			return failure
		} else if id == "" {
			return v.notFound()
		}
		switch p.Failed = v.read(id, values("password", sent.Get("password"), "code", sent.Get("code")), &body).Err; {
		case p.Failed != nil:
			body.Secret, body.URI = sent.Get("secret"), sent.Get("uri")
		case body.Secret == "" && body.RecoveryCodes == nil:
			return v.redirect(v.r.URL.Path)
		}
	}
	if body.URI != "" {
		body.QR = newQRCode(body.URI)
	}
	p.Body = body
	return v.show("factor", p)
}

// A qrCode is drawn as one SVG path, since the page may load no image from data.
type qrCode struct {
	Size int
	Path string
}

// newQRCode returns nil for a text that is too long for one.
func newQRCode(text string) *qrCode {
	const margin = 4
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return nil
	}
	var path strings.Builder
	size := code.Bounds().Dx()
	for y := range size {
		for x := range size {
			if color.GrayModel.Convert(code.At(x, y)).(color.Gray).Y == 0 {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+margin, y+margin)
			}
		}
	}
	return &qrCode{size + 2*margin, path.String()}
}
