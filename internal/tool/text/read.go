// Package text holds document.read, which finds the text of any file by handing it
// to the tool that reads its kind.
package text

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/net/html/charset"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/eml"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/document"
	"github.com/bureauhq/bureau/internal/tool/email"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/image"
	"github.com/bureauhq/bureau/internal/tool/ocr"
	"github.com/bureauhq/bureau/internal/tool/pdf"
)

const (
	// maxText bounds the text of one file.
	maxText = 64 << 20
	// maxNesting is how deeply mails within mails are read.
	maxNesting = 3
)

// Tools lists the package's tools.
func Tools() []*op.Operation { return []*op.Operation{ReadTool()} }

type readInput struct {
	Input    []op.File `json:"input" is:"required,max=1000" doc:"The files: PDFs, scans, photos, Office files, spreadsheets, mails or text."`
	Language string    `json:"language" is:"max=100,default=eng" doc:"The language of scans and photos, as Tesseract's code: eng, deu, jpn. Join several with +."`
}

// Read describes the text of one file.
type Read struct {
	Name  string `json:"name"`
	Words int    `json:"words"`
	OCR   bool   `json:"ocr" doc:"Whether some of the text was read in pictures."`
}

// ReadTool declares document.read.
func ReadTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "document.read",
		Summary:     "Read the text of any file, with OCR where it must.",
		Description: "A mail's attachments are read too. For a stored file, files.read gives the same text in pages, and keeps it.",
		Example:     `{"input": ["scan.pdf"]}`,
		Errors:      []fault.Code{fault.MissingModel},
	}, func(ctx context.Context, r *tool.Run, in readInput) (tool.Infos[Read], error) {
		tools := slices.Concat(pdf.Tools(), ocr.Tools(), document.Tools(), email.Tools())
		return tool.Each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, file op.File) (Read, error) {
			reader := &reader{run: r, tools: tools, language: in.Language}
			text, err := reader.read(ctx, file, 0)
			if err != nil {
				return Read{}, err
			}
			if len(text) > maxText {
				return Read{}, tooLong(file)
			}
			info := Read{Name: file.Name, OCR: reader.usedOCR}
			for range strings.FieldsSeq(text) {
				info.Words++
			}
			if info.Words == 0 {
				r.Warnf("No text was found.")
			}
			r.AddText(text)
			return info, nil
		})
	}).MayUse(engine.PDFToText, engine.PDFToPPM, engine.QPDF, engine.Tesseract, engine.Pandoc, engine.LibreOffice).MayUse(image.Engines()...)
}

func tooLong(file op.File) error {
	return fault.Newf(fault.LimitExceeded, "The text of '%s' is over the limit of %d MiB.", file.Name, maxText>>20)
}

// A reader reads one input.
type reader struct {
	run      *tool.Run
	tools    []*op.Operation
	language string
	usedOCR  bool
}

// read goes by a file's content, since names are often wrong.
func (rd *reader) read(ctx context.Context, file op.File, depth int) (string, error) {
	head, err := tool.Head(file.Path, 16<<10)
	if err != nil {
		return "", err
	}
	kind, ext := mimetype.Detect(head), tool.Ext(file.Name)
	switch family, _, _ := strings.Cut(kind.String(), "/"); {
	case len(head) == 0:
		return "", nil
	case kind.Is("application/pdf"), ext == ".pdf" && strings.Contains(string(head), "%PDF-"):
		return rd.readPDF(ctx, file)
	case family == "image":
		rd.usedOCR = true
		made, err := rd.call(ctx, "image.ocr", file, "language", rd.language)
		return rd.takeText(made), err
	case family == "audio" || family == "video":
		return "", tool.BadInput(file, "is a recording, which has no text").WithRemediation("Use speech.transcribe for what is said in it.")
	case ext == ".eml" || ext != ".txt" && eml.Sniff(head):
		return rd.readMail(ctx, file, depth)
	case kind.Is("text/html") && !rd.run.Has(engine.Pandoc):
		text, err := rd.readPlain(file)
		return eml.PlainText(text), err
	case descends(kind, "text/plain") && !kind.Is("text/html") && !kind.Is("text/rtf") && ext != ".html" && ext != ".htm":
		return rd.readPlain(file)
	case descends(kind, "text/plain", "application/zip", "application/x-ole-storage"):
		return rd.readDocument(ctx, file)
	}
	return "", tool.BadInput(file, "is of the type %s, which has no text to read", kind.String()).
		WithRemediation("If it is an archive, unpack it with archive.extract and read the files in it.")
}

func descends(kind *mimetype.MIME, ancestors ...string) bool {
	for ; kind != nil; kind = kind.Parent() {
		if slices.ContainsFunc(ancestors, kind.Is) {
			return true
		}
	}
	return false
}

func (rd *reader) readPlain(file op.File) (string, error) {
	if stat, err := os.Stat(file.Path); err == nil && stat.Size() > maxText {
		return "", tooLong(file)
	}
	data, err := os.ReadFile(file.Path)
	if err == nil && !utf8.Valid(data) {
		encoding, name, certain := charset.DetermineEncoding(data, "")
		if data, err = encoding.NewDecoder().Bytes(data); !certain {
			rd.run.Warnf("'%s' is not UTF-8 and was read as %s, so some letters may be wrong.", file.Name, name)
		}
	}
	return strings.Trim(strings.ReplaceAll(string(data), "\r\n", "\n"), "\ufeff\n"), err
}

// readDocument looks at the pages of a document that has no text: it may hold scans.
func (rd *reader) readDocument(ctx context.Context, file op.File) (string, error) {
	made, err := rd.call(ctx, "document.extract_text", file)
	if err != nil || len(made.Texts) > 0 || !rd.run.Has(engine.LibreOffice) || !rd.run.Has(engine.Tesseract) {
		return rd.takeText(made), err
	}
	if made, err = rd.call(ctx, "document.convert", file, "format", "pdf"); err != nil {
		return "", err
	}
	file.Path = rd.run.PathOf(made.Outputs[0])
	return rd.readPDF(ctx, file)
}

func (rd *reader) readMail(ctx context.Context, file op.File, depth int) (string, error) {
	made, err := rd.call(ctx, "email.read", file, "attachments", "attached")
	if err != nil {
		return "", err
	}
	texts := []string{rd.takeText(made)}
	for _, a := range made.Outputs {
		if depth == maxNesting {
			rd.run.Warnf("The attachment '%s' was not read, because it is too deep within other mails.", a.Name)
			continue
		}
		text, err := rd.read(ctx, op.File{Name: a.Name, Path: rd.run.PathOf(a)}, depth+1)
		if e := fault.From(err); e != nil && (e.Retryable || ctx.Err() != nil) {
			return "", err
		} else if e != nil {
			rd.run.Warnf("The attachment '%s' was not read: %s.", a.Name, strings.TrimSuffix(e.Message, "."))
		} else if text != "" {
			texts = append(texts, "Attachment: "+a.Name+"\n\n"+text)
		}
	}
	return strings.Join(texts, "\n\n"), nil
}

// call runs another tool on one file, with pairs of a parameter's name and value.
func (rd *reader) call(ctx context.Context, id string, file op.File, params ...string) (tool.Report, error) {
	o := rd.tools[slices.IndexFunc(rd.tools, func(o *op.Operation) bool { return o.ID == id })]
	for _, e := range o.Tool.Engines {
		if !rd.run.Has(e) {
			return tool.Report{}, e.Missing()
		}
	}
	args := schema.Args{"input": schema.Marshal([]op.File{file})}
	for pair := range slices.Chunk(params, 2) {
		args[pair[0]] = schema.Marshal(pair[1])
	}
	sub := rd.run.Subrun()
	info, err := o.Tool.Run(ctx, sub, args)
	made := sub.Report()
	if made.Info = info; len(made.Failures) > 0 {
		return tool.Report{}, made.Failures[0].Error
	}
	return made, err
}

// takeText passes on the warnings of another tool, and returns its text.
func (rd *reader) takeText(made tool.Report) string {
	for _, warning := range made.Warnings {
		rd.run.AddWarning(warning)
	}
	return textOf(made)
}

func textOf(made tool.Report) string {
	if len(made.Texts) == 0 {
		return ""
	}
	return made.Texts[0].Body
}
