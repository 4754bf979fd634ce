package checksum

import (
	"context"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type computeInput struct {
	Input     []op.File `json:"input" is:"required,max=1000" doc:"The files, of any type."`
	Algorithm string    `json:"algorithm" is:"enum=sha256|sha512|sha384|sha1|md5|crc32,default=sha256" doc:"sha1, md5 and crc32 detect damage but not tampering."`
}

func computeTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "checksum.compute",
		Summary:     "Compute the checksums of files.",
		Description: "The text has a line for each file, as sha256sum writes it. The same sums are in info.files.",
		Example:     `{"input": ["backup.tar.gz"], "algorithm": "sha256"}`,
	}, func(ctx context.Context, r *tool.Run, in computeInput) (tool.Infos[Sum], error) {
		info, err := tool.Each(ctx, r, in.Input, func(_ context.Context, r *tool.Run, file op.File) (Sum, error) {
			return sumOf(r, file, in.Algorithm)
		})
		// One text for all: the sums are a list, and not words to find a file by.
		var text strings.Builder
		for _, sum := range info.Files {
			text.WriteString(sum.line())
		}
		r.AddText(text.String())
		return info, err
	})
}

// line writes a sum as GNU coreutils do: a leading backslash marks an escaped name.
func (s Sum) line() string {
	if name := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(s.Name); name != s.Name {
		return `\` + s.Checksum + "  " + name + "\n"
	}
	return s.Checksum + "  " + s.Name + "\n"
}
