package pdf

import (
	"context"
	"errors"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type decryptInput struct {
	PDFs
	Password *tool.Password `json:"password" is:"secret,max=1000" doc:"The password that opens the file, or its owner's. A file that only has restrictions needs none."`
}

func decryptTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.decrypt",
		Summary:     "Remove the password and restrictions from PDFs.",
		Description: "The other PDF tools take no password: run this first.",
		Example:     `{"input": ["statement.pdf"], "password": "correct horse battery"}`,
	}, func(ctx context.Context, r *tool.Run, in decryptInput) (tool.Infos[Written], error) {
		return tool.Each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, file op.File) (Written, error) {
			d, err := open(ctx, r, file, in.Password.Text())
			switch locked := errors.Is(err, pdfcpu.ErrWrongPassword); {
			case locked && in.Password == nil:
				return Written{}, fault.InvalidParam("password", "is required, since '%s' is locked", file.Name)
			case locked:
				return Written{}, fault.InvalidParam("password", "does not open '%s'", file.Name)
			case err != nil:
				return Written{}, err
			}
			if !d.encrypted() && d.Path == file.Path {
				r.Warnf("It is not encrypted, and is returned as it was.")
				info := Written{Name: d.Name, Pages: len(d.pages)}
				return info, r.Copy(file.Path, d.outputName())
			}
			d.pdf.Cmd = model.DECRYPT
			return d.save(ctx, r)
		})
	})
}

func (in decryptInput) Validate() error { return in.Password.Check("password") }
