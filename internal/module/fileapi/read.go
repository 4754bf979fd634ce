package fileapi

import (
	"context"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

type readInput struct {
	byID
	Page        int    `json:"page" is:"min=1,max=100000,default=1" doc:"The page of text to give. These are not the printed pages."`
	Language    string `json:"language" is:"max=100" doc:"The language of a scan or photo, such as deu or jpn+eng. By default the one that it was last read in, or else eng."`
	WaitSeconds int    `json:"wait_seconds" is:"option,min=0,max=300,default=45" doc:"How long to wait for a file that has not been read before."`
}

// A Text is one page of a file's text.
type Text struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Page     int    `json:"page"`
	Pages    int    `json:"pages" doc:"How many pages of text there are."`
	NextPage int    `json:"next_page,omitempty" doc:"The page to ask for next, unless this is the last."`
	OCR      bool   `json:"ocr" doc:"Whether some of the text was read in pictures, and so may have mistakes."`
	Text     string `json:"text" is:"format=text" doc:"At most 24,000 bytes. A form feed separates the printed pages of a PDF."`
}

func (reader *Reader) read(store *file.Store) *op.Operation {
	return handler.Query(op.Spec{
		ID: "files.read", Route: "GET /v1/files/{id}/text", Scope: op.Files.Read(), OrScope: op.ToolsRun, Everyday: true,
		Summary:     "Read the text of any file: PDF, scan, photo, Office, spreadsheet or mail.",
		Description: "It uses OCR where it must. Long text comes in pages: follow next_page. From then on a search finds the file by its text.",
		Example:     example,
		Errors: []fault.Code{
			fault.NotFound, fault.InvalidInput, fault.MissingDependency, fault.MissingModel, fault.Unsupported,
			fault.LimitExceeded, fault.Timeout, fault.ExternalFailure, fault.Failed,
		},
	}, func(ctx context.Context, r *handler.Request, in readInput) (Text, error) {
		f, err := store.Get(ctx, r, r.DB, in.ID)
		if err != nil {
			return Text{}, err
		}
		text, how, err := file.LoadText(ctx, r.DB, f.ID, in.Page)
		if err == nil && (how == nil || how.OCR && in.Language != "" && in.Language != how.Language) {
			deadline := time.After(time.Duration(in.WaitSeconds) * time.Second)
			if r.Origin.Host {
				deadline = nil // the reading would end with the command
			}
			if err = reader.wait(ctx, store, task{r.DB.Workspace(), f.ID, in.Language}, deadline); err == nil {
				text, how, err = file.LoadText(ctx, r.DB, f.ID, in.Page)
			}
		}
		switch {
		case err != nil:
			return Text{}, err
		case how == nil: // it was purged meanwhile
			return Text{}, fault.NoSuch("file", f.ID)
		case in.Page > how.Pages:
			return Text{}, fault.InvalidFields(fault.Field("page", "must be at most %d, where the text ends", how.Pages))
		}
		for _, warning := range how.Warnings {
			r.Warnf("%s", warning)
		}
		page := Text{ID: f.ID, Name: f.Name, Page: in.Page, Pages: how.Pages, OCR: how.OCR, Text: text}
		if in.Page < how.Pages {
			page.NextPage = in.Page + 1
		}
		return page, nil
	})
}
