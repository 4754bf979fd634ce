package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// open reads a PDF, repairing it if need be. The password is usually empty.
func open(ctx context.Context, r *tool.Run, file op.File, password string) (*document, error) {
	head, tail, err := ends(file.Path)
	if err != nil {
		return nil, err
	}
	// Ghostscript would run a file that starts as PostScript.
	if !bytes.Contains(head, []byte("%PDF-")) || bytes.HasPrefix(head, []byte("%!")) {
		if strings.HasPrefix(http.DetectContentType(head), "image/") {
			return nil, tool.BadInput(file, "is an image, not a PDF").
				WithRemediation("Use an image tool, such as image.ocr, or first make a PDF of it with pdf.from_images.")
		}
		return nil, tool.BadInput(file, "is not a PDF")
	}
	d, err := parse(ctx, file, password)
	repaired := false
	if err != nil && !errors.Is(err, pdfcpu.ErrWrongPassword) && !errors.Is(err, fault.LimitExceeded) && r.Has(engine.QPDF) {
		d, err = repair(ctx, r, file, password)
		repaired = true
	}
	switch {
	case errors.Is(err, pdfcpu.ErrWrongPassword):
		return nil, tool.BadInput(file, "is locked with a password").WithCause(err).
			WithRemediation("Give the password to pdf.decrypt, and use the file that it makes.")
	case errors.Is(err, fault.LimitExceeded):
		return nil, err
	case err != nil && !repaired:
		return nil, damaged(file, err).WithRemediation("Send a sound copy, or install qpdf, which repairs some PDFs: %s", engine.InstallCommand(engine.QPDF))
	case err != nil:
		return nil, damaged(file, err)
	case repaired || !bytes.Contains(tail, []byte("%%EOF")):
		r.Warnf("'%s' is damaged or cut short, and was repaired. Check that nothing is missing.", file.Name)
	}
	return d, nil
}

func damaged(file op.File, cause error) *fault.Error {
	return tool.BadInput(file, "is a damaged or incomplete PDF").WithCause(cause)
}

// ends returns the parts of a file in which viewers look for a PDF's markers.
func ends(path string) (head, tail []byte, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, nil, err
	}
	head, tail = make([]byte, min(size, 1024)), make([]byte, min(size, 4096))
	if _, err = f.ReadAt(head, 0); err == nil {
		_, err = f.ReadAt(tail, size-int64(len(tail)))
	}
	return head, tail, err
}

func configuration() *model.Configuration {
	conf := model.NewStatelessConfiguration()
	conf.Offline, conf.PreserveInfoDict = true, true
	return conf
}

func parse(ctx context.Context, file op.File, password string) (*document, error) {
	f, err := os.Open(file.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	conf := configuration()
	conf.UserPW, conf.OwnerPW = password, password
	d := &document{File: file}
	err = catchPanic(func() (err error) {
		if d.pdf, err = pdfcpu.Read(ctx, f, conf); err != nil {
			return err
		}
		d.catalog, err = d.pdf.Catalog()
		return err
	})
	if err != nil {
		return nil, err
	}
	// Some writers point this at the page tree, and Ghostscript then reads no page.
	if d.info() == nil || d.info()["Kids"] != nil {
		d.pdf.Info = nil
	}
	return d, d.findPages()
}

// repair has qpdf write the file afresh. It also undoes the kinds of encryption
// that pdfcpu lacks.
func repair(ctx context.Context, r *tool.Run, file op.File, password string) (*document, error) {
	sound := r.Temp(".pdf")
	err := r.Command(ctx, tool.Command{
		Engine: engine.QPDF, Stdin: strings.NewReader(password + "\n"),
		Args: []string{"--password-file=-", "--decrypt", "--warning-exit-0", file.Path, sound},
	})
	if e := fault.From(err); e != nil && strings.Contains(e.Stderr, "invalid password") {
		return nil, pdfcpu.ErrWrongPassword
	} else if e != nil {
		return nil, e
	}
	file.Path = sound
	return parse(ctx, file, "")
}

// catchPanic calls into pdfcpu, which reports some faults of a file by panicking.
func catchPanic(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("pdfcpu: %v", value)
		}
	}()
	return fn()
}
