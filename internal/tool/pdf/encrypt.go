package pdf

import (
	"cmp"
	"context"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"github.com/xdg-go/stringprep"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// maxPasswordBytes is as much of a password as the PDF format looks at.
const maxPasswordBytes = 127

type encryptInput struct {
	PDFs
	Password      string         `json:"password" is:"required,secret,max=127" doc:"The password that opens the file."`
	Restrict      []string       `json:"restrict" is:"max=4,enum=print|copy|edit|annotate" doc:"What viewers are asked to forbid to those without owner_password."`
	OwnerPassword *tool.Password `json:"owner_password" is:"secret,max=127" doc:"A second password that also lifts the restrictions. Required with restrict."`
}

var rights = map[string]model.PermissionFlags{
	"print":    model.PermissionPrintRev2 | model.PermissionPrintRev3,
	"copy":     model.PermissionExtract,
	"edit":     model.PermissionModify | model.PermissionAssembleRev3,
	"annotate": model.PermissionModAnnFillForm | model.PermissionFillRev3,
}

func encryptTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.encrypt",
		Summary:     "Lock PDFs with a password.",
		Description: "The cipher is AES-256, as PDF 2.0 defines it. A lost password cannot be recovered.",
		Example:     `{"input": ["contract.pdf"], "password": "correct horse battery"}`,
	}, func(ctx context.Context, r *tool.Run, in encryptInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, d *document) (Written, error) {
			in.lock(d)
			return d.save(ctx, r)
		})
	})
}

// lock makes the document encrypt itself when it is written. Asked to encrypt,
// pdfcpu would use revision 5, whose hash is quick to guess at. So the document
// is declared to be of revision 6, and pdfcpu is asked to renew its keys.
func (in encryptInput) lock(d *document) {
	d.pdf.Permissions = -4 // every right; the lowest two bits are reserved
	for _, right := range in.Restrict {
		d.pdf.Permissions &^= rights[right]
	}
	d.pdf.Encrypt = new(d.add(types.Dict{
		"Filter": types.Name("Standard"), "V": types.Integer(5), "R": types.Integer(6), "Length": types.Integer(256),
		"StmF": types.Name("StdCF"), "StrF": types.Name("StdCF"),
		"CF": types.Dict{"StdCF": types.Dict{"CFM": types.Name("AESV3"), "AuthEvent": types.Name("DocOpen"), "Length": types.Integer(32)}},
	}))
	d.pdf.E = &model.Enc{V: 5, R: 6, L: 256, Emd: true, OE: make([]byte, 32), UE: make([]byte, 32), Perms: make([]byte, 16)}
	d.pdf.AES4Strings, d.pdf.AES4Streams, d.pdf.AES4EmbeddedStreams = true, true, true
	d.pdf.Cmd, d.pdf.UserPW, d.pdf.OwnerPW = model.SETPERMISSIONS, in.Password, cmp.Or(in.OwnerPassword.Text(), in.Password)
	d.section(d.catalog, "Extensions")["ADBE"] = types.Dict{"BaseVersion": types.Name("1.7"), "ExtensionLevel": types.Integer(8)}
}

func (in encryptInput) Validate() error {
	if len(in.Restrict) > 0 && (in.OwnerPassword == nil || in.OwnerPassword.Text() == in.Password) {
		return fault.InvalidParam("owner_password", "is required with 'restrict', and must differ from 'password'")
	}
	return cmp.Or(checkPassword("password", in.Password), in.OwnerPassword.Check("owner_password"), checkPassword("owner_password", in.OwnerPassword.Text()))
}

func checkPassword(param, password string) error {
	switch prepared, err := stringprep.SASLprep.Prepare(password); {
	case err != nil, prepared == "" && password != "":
		return fault.InvalidParam(param, "has characters that a PDF password cannot have, such as emoji or control characters")
	case len(prepared) > maxPasswordBytes:
		return fault.InvalidParam(param, "must be at most %d bytes in UTF-8", maxPasswordBytes)
	}
	return nil
}
