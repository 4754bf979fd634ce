package app

import (
	"slices"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool/archive"
	"github.com/bureauhq/bureau/internal/tool/audio"
	"github.com/bureauhq/bureau/internal/tool/checksum"
	"github.com/bureauhq/bureau/internal/tool/code"
	"github.com/bureauhq/bureau/internal/tool/document"
	"github.com/bureauhq/bureau/internal/tool/email"
	"github.com/bureauhq/bureau/internal/tool/image"
	"github.com/bureauhq/bureau/internal/tool/ocr"
	"github.com/bureauhq/bureau/internal/tool/pdf"
	"github.com/bureauhq/bureau/internal/tool/speech"
	"github.com/bureauhq/bureau/internal/tool/table"
	"github.com/bureauhq/bureau/internal/tool/text"
	"github.com/bureauhq/bureau/internal/tool/video"
)

// Tools lists every tool. It is all that a sandbox needs of the program.
func Tools() []*op.Operation {
	return slices.Concat(
		image.Tools(),
		ocr.Tools(),
		pdf.Tools(),
		document.Tools(),
		text.Tools(),
		email.Tools(),
		archive.Tools(),
		video.Tools(),
		audio.Tools(),
		speech.Tools(),
		code.Tools(),
		table.Tools(),
		checksum.Tools(),
	)
}
