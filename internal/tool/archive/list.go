package archive

import (
	"context"
	"io"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type listInput struct {
	Archives
	Limit int `json:"limit" is:"min=1,max=100000,default=1000" doc:"How many entries to show of each archive. The totals count them all."`
}

// Totals describes an archive: how many files it has, and their size unpacked.
type Totals struct {
	Name   string `json:"name"`
	Format string `json:"format"`
	Files  int    `json:"file_count"`
	Bytes  int64  `json:"bytes"`
}

// A Listing is the content of an archive.
type Listing struct {
	Totals
	Entries []Entry `json:"entries"`
}

func listTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "archive.list",
		Summary:     "List what is in zip, tar, 7z and rar archives.",
		Description: "Each entry's path, type, unpacked size and date are in info.files[].entries.",
		Example:     `{"input": ["photos.zip"]}`,
	}, func(ctx context.Context, r *tool.Run, in listInput) (tool.Infos[Listing], error) {
		return each(ctx, r, in.Archives, in.list)
	})
}

func (in listInput) list(ctx context.Context, a *archive) (Listing, error) {
	list, count := Listing{Entries: []Entry{}}, 0
	err := a.walk(ctx, a.r.OutputLimit(), func(e Entry) (err error) {
		if compressions[a.format] != nil { // a lone compressed file does not state its size
			e.Bytes, err = a.copy(io.Discard, e)
		}
		if e.Type == "file" {
			list.Files++
			list.Bytes += e.Bytes
		}
		if count++; count <= in.Limit {
			list.Entries = append(list.Entries, e)
		}
		return err
	})
	if count > in.Limit {
		a.r.Warnf("Only the first %d of %d entries are shown. Raise 'limit', or narrow them with 'include'.", in.Limit, count)
	}
	list.Name, list.Format = a.Name, a.format
	return list, err
}
