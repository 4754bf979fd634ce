// Package modelapi lists, downloads and removes the models for OCR and for speech.
package modelapi

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/model"
)

// The statuses of a model.
const (
	Available  = "available"
	Downloaded = "downloaded"
	System     = "system"
)

// A Model is one language of OCR, or one for speech.
type Model struct {
	Language string `json:"language" doc:"Its code: Tesseract's, as the OCR tools take it, or for speech such as whisper-base."`
	Name     string `json:"name"`
	Status   string `json:"status" is:"enum=available|downloaded|system" doc:"available must be downloaded first; system came with Tesseract."`
	Size     int64  `json:"size" is:"format=bytes"`
}

// Downloads is the info of a download: each language asked for, as it now stands.
type Downloads struct {
	Models []Model `json:"models"`
}

type module struct{ folder, mirror string }

// Operations returns the package's declarations. Models are downloaded into the
// folder, from the mirror or, if that is empty, from their makers.
func Operations(folder, mirror string) []*op.Operation {
	m := module{folder, mirror}
	return []*op.Operation{
		handler.Query(op.Spec{
			ID:          "models.list",
			Summary:     "List the languages of OCR and the models for speech, and whether each is installed.",
			Description: "The list is always whole.",
			Route:       "GET /v1/models",
			Example:     `{"installed": true}`,
			Scope:       op.ToolsRun,
		}, m.list),
		handler.Job(op.Spec{
			ID:          "models.download",
			Summary:     "Download languages for OCR, or a model for speech.",
			Description: "Each is checked against a pinned SHA-256. One that is installed already is left as it is.",
			Route:       "POST /v1/models/download",
			Example:     `{"language": ["eng"]}`,
			Access:      op.Operators,
			Scope:       op.ToolsRun,
		}, m.download),
		handler.Mutation(op.Spec{
			ID:          "models.remove",
			Summary:     "Remove a downloaded language.",
			Route:       "DELETE /v1/models/{language}",
			Example:     `{"language": "deu"}`,
			Access:      op.Operators,
			Scope:       op.ToolsRun,
			Errors:      []fault.Code{fault.NotFound, fault.Conflict},
			Destructive: true,
		}, m.remove),
	}
}

func (m module) store() model.Store {
	program, _ := engine.Tesseract.Find() // without it, the system has no languages
	return model.Store{Folder: m.folder, Program: program}
}

// all returns every model that is installed or can be, by code.
func (m module) all() map[string]Model {
	models := map[string]Model{}
	for _, l := range model.Languages() {
		models[l.Code] = Model{Language: l.Code, Name: l.Name, Status: Available, Size: l.Size}
	}
	for _, s := range model.SpeechModels() {
		models[s.Code] = Model{Language: s.Code, Name: s.Name, Status: map[bool]string{true: Available, false: Downloaded}[m.store().SpeechPath(s.Code) == ""], Size: s.Size()}
	}
	for code, installed := range m.store().Installed() {
		status := System
		if installed.Downloaded {
			status = Downloaded
		}
		models[code] = Model{Language: code, Name: cmp.Or(models[code].Name, code), Status: status, Size: installed.Size}
	}
	return models
}

type listInput struct {
	Installed bool `json:"installed" doc:"List only the languages that are ready to use."`
}

func (m module) list(_ context.Context, _ *handler.Request, in listInput) (op.Page[Model], error) {
	var page op.Page[Model]
	all := m.all()
	for _, code := range slices.Sorted(maps.Keys(all)) {
		if !in.Installed || all[code].Status != Available {
			page.Items = append(page.Items, all[code])
		}
	}
	return page, nil
}

type downloadInput struct {
	Language []string `json:"language" is:"required,max=100,itemmax=40" doc:"Tesseract's codes, such as deu, jpn or chi_sim; for speech whisper-tiny, whisper-base or whisper-small."`
}

func (m module) download(ctx context.Context, work handler.Work, in downloadInput) (Downloads, error) {
	all, codes := m.all(), slices.Compact(slices.Sorted(slices.Values(in.Language)))
	var wanted []Model
	var total, done int64
	for _, code := range codes {
		switch all[code].Status {
		case "":
			return Downloads{}, fault.InvalidParam("language", "has %q, which is not a language that can be downloaded%s", code, model.Hint(code)).
				WithRemediation("Use one of the codes that 'bureau models list' shows.")
		case Available:
			wanted, total = append(wanted, all[code]), total+all[code].Size
		}
	}
	if work.Request().Options.DryRun {
		wanted = nil
	}
	// The folder is the checkpoint: a rerun finds what is installed.
	for _, l := range wanted {
		err := m.fetch(ctx, l.Language, func(n int64) { work.Progress(float64(done+min(n, l.Size)) / float64(total)) })
		if err != nil {
			return Downloads{}, err
		}
		done, all = done+l.Size, m.all()
		err = work.Commit(ctx, func(tx *handler.Tx) (any, error) {
			tx.Record(handler.Change{Type: "model.downloaded", SubjectID: l.Language, Guard: "models.list", After: schema.Marshal(all[l.Language])})
			return struct{}{}, announce(ctx, tx.DB, l.Language, true)
		})
		if err != nil {
			return Downloads{}, err
		}
	}
	var report Downloads
	for _, code := range codes {
		report.Models = append(report.Models, all[code])
	}
	return report, nil
}

type removeInput struct {
	Language string `json:"language" is:"required,max=40" doc:"The code of a downloaded language."`
}

// remove returns the model as it was.
func (m module) remove(ctx context.Context, tx *handler.Tx, in removeInput) (Model, error) {
	removed := m.all()[in.Language]
	switch removed.Status {
	case System:
		return Model{}, fault.Newf(fault.Conflict, "The model for %s came with Tesseract, and is not Bureau's to remove.", in.Language).
			WithRemediation("Remove it with the system's package manager.")
	case "", Available:
		return Model{}, fault.NoSuch("downloaded model", in.Language)
	}
	tx.Record(handler.Change{Type: "model.removed", SubjectID: in.Language, Guard: "models.list", Before: schema.Marshal(removed)})
	if tx.Options.DryRun {
		return removed, nil
	}
	return removed, cmp.Or(announce(ctx, tx.DB, in.Language, false), m.store().Remove(in.Language))
}
