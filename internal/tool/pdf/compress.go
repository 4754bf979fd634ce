package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

type compressInput struct {
	PDFs
	Level       string `json:"level" is:"enum=light|medium|strong|extreme" doc:"Pictures are reduced to 300, 150, 100 or 72 pixels to the inch. medium unless target_bytes is given."`
	TargetBytes int64  `json:"target_bytes" is:"min=1,format=bytes" doc:"Use the lightest level at which each file is at most this size."`
}

// Compressed describes the outcome for one PDF.
type Compressed struct {
	Name        string `json:"name"`
	InputBytes  int64  `json:"input_bytes"`
	OutputBytes int64  `json:"output_bytes"`
	// Level is "lossless" if writing the file afresh did best, and absent if the
	// input is returned as it was.
	Level string `json:"level,omitempty"`
}

type level struct {
	name string
	dpi  int
	// qFactor scales JPEG's quantization tables.
	qFactor float64
}

var levels = []level{{"light", 300, 0.4}, {"medium", 150, 0.76}, {"strong", 100, 1.1}, {"extreme", 72, 1.6}}

func compressTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "pdf.compress",
		Summary: "Make PDFs smaller, to a level or a target size.",
		Description: "Text stays text, and forms, tags and attachments are kept; most of the gain is from pictures. The result is never larger than the input: " +
			"a file that cannot be made smaller comes back as it is. A target that cannot be reached fails and says how near it came.",
		Example: `{"input": ["scan.pdf"], "target_bytes": 2000000}`,
	}, func(ctx context.Context, r *tool.Run, in compressInput) (tool.Infos[Compressed], error) {
		return tool.Each(ctx, r, in.Input, in.compress)
	}).Needs(engine.Ghostscript)
}

func (in compressInput) Validate() error {
	if in.Level != "" && in.TargetBytes != 0 {
		return fault.InvalidParam("target_bytes", "cannot be given with 'level'")
	}
	return nil
}

func (in compressInput) compress(ctx context.Context, r *tool.Run, file op.File) (Compressed, error) {
	d, err := open(ctx, r, file, "")
	if err != nil {
		return Compressed{}, err
	}
	stat, err := os.Stat(file.Path)
	if err != nil {
		return Compressed{}, err
	}
	info := Compressed{Name: d.Name, InputBytes: stat.Size(), OutputBytes: stat.Size()}
	best, err := in.smallest(ctx, r, d, &info)
	if err != nil {
		return Compressed{}, err
	}
	switch {
	case in.TargetBytes != 0 && info.OutputBytes > in.TargetBytes:
		return Compressed{}, fault.Newf(fault.Failed, "'%s' cannot be made %d bytes or less: it is %d bytes, and the smallest reached is %d.",
			d.Name, in.TargetBytes, info.InputBytes, info.OutputBytes).WithRemediation("Give a larger target_bytes, or split the file with pdf.split.")
	case best == nil && in.TargetBytes != 0:
		r.Warnf("At %d bytes it is within the target already, and is returned as it was.", info.InputBytes)
		return info, r.Copy(file.Path, d.outputName())
	case best == nil:
		r.Warnf("It cannot be made smaller than its %d bytes at this level, and is returned as it was.", info.InputBytes)
		return info, r.Copy(file.Path, d.outputName())
	}
	d.warnIfSigned(r)
	d.warnIfRestricted(r)
	for _, lost := range losses(d, best) {
		r.Warnf("To reach the target, its %s were not kept.", lost)
	}
	return info, r.Keep(best.Path, d.outputName())
}

// smallest returns the smallest version that it makes of a document, or nil if
// none is smaller, and notes its size and level.
func (in compressInput) smallest(ctx context.Context, r *tool.Run, d *document, info *Compressed) (best *document, err error) {
	consider := func(version *document, level string) {
		if size := version.pdf.Read.FileSize; size < info.OutputBytes {
			best, info.OutputBytes, info.Level = version, size, level
		}
	}
	// Ghostscript reads this tidy copy, since it loses content from some sloppy files.
	d.pdf.Cmd = model.DECRYPT
	tidy, err := d.rewritten(ctx, r)
	if err != nil {
		return nil, err
	}
	consider(tidy, "lossless")
	// A form is never given up. Anything else is, only for a target that needs it.
	methods := []func(level, context.Context, *tool.Run, *document) (*document, error){level.compressKeepingStructure}
	if in.TargetBytes != 0 && len(tidy.fields()) == 0 {
		methods = append(methods, level.rewrite)
	}
	for _, method := range methods {
		for _, l := range levels {
			if info.OutputBytes <= in.TargetBytes || in.TargetBytes == 0 && l.name != cmp.Or(in.Level, "medium") {
				continue
			}
			version, err := method(l, ctx, r, tidy)
			if errors.Is(err, errPartlyRead) {
				r.Warnf("Ghostscript cannot read all of it, so its pictures are left as they are.")
				return best, nil
			} else if err != nil {
				return nil, err
			}
			consider(version, l.name)
		}
	}
	return best, nil
}

var errPartlyRead = errors.New("part of the PDF was not read")

// rewrite has Ghostscript write the document afresh.
func (l level) rewrite(ctx context.Context, r *tool.Run, d *document) (*document, error) {
	out := op.File{Name: d.Name, Path: r.Temp(".pdf")}
	args := []string{
		"-dSAFER", "-dBATCH", "-dNOPAUSE", "-sDEVICE=pdfwrite", "-sOutputFile=" + strings.ReplaceAll(out.Path, "%", "%%"),
		"-dAutoRotatePages=/None", "-dPrinted=false", "-dDetectDuplicateImages=true",
		"-dPassThroughJPEGImages=false", "-dDownsampleMonoImages=true", "-dMonoImageResolution=300",
	}
	for _, kind := range []string{"Color", "Gray"} {
		args = append(args, "-dDownsample"+kind+"Images=true", "-d"+kind+"ImageDownsampleType=/Bicubic",
			"-d"+kind+"ImageDownsampleThreshold=1.2", "-d"+kind+"ImageResolution="+strconv.Itoa(l.dpi))
	}
	jpeg := fmt.Sprintf("<< /QFactor %g /Blend 1 /HSamples [2 1 1 2] /VSamples [2 1 1 2] >>", l.qFactor)
	args = append(args, "-c", "<< /ColorACSImageDict "+jpeg+" /GrayACSImageDict "+jpeg+" >> setdistillerparams", "-f", d.Path)
	var partlyRead atomic.Bool // Ghostscript says so, goes on and exits with 0
	watch := func(line string) {
		if n, err := strconv.Atoi(strings.TrimPrefix(line, "Page ")); err == nil {
			r.Progress(float64(n-1) / float64(len(d.pages)))
		} else if strings.Contains(line, "**** Error") || strings.Contains(line, "errors were encountered") {
			partlyRead.Store(true)
		}
	}
	err := r.Command(ctx, tool.Command{Engine: engine.Ghostscript, Args: args, Stdout: tool.Lines(watch), Stderr: tool.Lines(watch)})
	if err != nil {
		return nil, err
	}
	smaller, err := parse(ctx, out, "")
	if partlyRead.Load() || err != nil || len(smaller.pages) != len(d.pages) {
		return nil, errPartlyRead
	}
	return smaller, nil
}
