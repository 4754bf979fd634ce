package rest

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// describe serves what a bridge or a command line must know of the catalogue,
// even to a caller whose patterns refuse operations.list.
func (h *handler) describe(answer func(*http.Request) (json.RawMessage, *fault.Error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h.Site.CheckOrigin(r); err != nil {
			h.refuse(w, r, err)
			return
		}
		data, failure := answer(r)
		if failure != nil {
			web.Fail(w, failure)
			return
		}
		result := op.Result{RequestID: ids.New("req"), Answer: op.Answer{Data: data}}
		web.Describe(w, result)
		web.JSON(w, http.StatusOK, result.AppendBody(nil))
	}
}

// usable answers [op.ListName].
func (h *handler) usable(r *http.Request) (json.RawMessage, *fault.Error) {
	usable, failure := h.Invoker.List(r.Context(), newCall(r).Origin)
	listed := make([]string, len(usable))
	for i, o := range usable {
		listed[i] = o.ID
	}
	return schema.Marshal(listed), failure
}

// own answers [op.CatalogName].
func (h *handler) own(r *http.Request) (json.RawMessage, *fault.Error) {
	catalog, failure := h.visibleCatalog(r)
	if failure != nil {
		return nil, failure
	}
	declarations := []op.Declaration{}
	added := slices.DeleteFunc(slices.Clone(catalog.Declared()), func(o *op.Operation) bool { return o.Tool == nil || o.Tool.Manifest == nil })
	for _, o := range append(catalog.Own(), added...) {
		declarations = append(declarations, o.Declaration())
	}
	return schema.Marshal(declarations), nil
}

// ownDocument answers [op.DocumentName]. Unlike [handler.document], it refuses a bad credential.
func (h *handler) ownDocument(r *http.Request) (json.RawMessage, *fault.Error) {
	catalog, failure := h.visibleCatalog(r)
	if failure != nil {
		return nil, failure
	}
	return h.DocumentOf(catalog), nil
}

// document serves the OpenAPI document, with the workspace's own kinds if the
// request has a credential.
func (h *handler) document(w http.ResponseWriter, r *http.Request) {
	w.Header().Add("Vary", "Authorization, Cookie")
	if from := newCall(r).Origin; from.Token == "" && from.Session == "" {
		h.Document.ServeHTTP(w, r)
		return
	}
	catalog, failure := h.visibleCatalog(r)
	switch {
	case failure != nil && failure.Code.Info().HTTPStatus >= http.StatusInternalServerError:
		web.Fail(w, failure)
	case failure != nil || len(catalog.Own()) == 0: // a stale credential does not hide what is public
		h.Document.ServeHTTP(w, r)
	default:
		web.JSON(w, http.StatusOK, h.DocumentOf(catalog))
	}
}

// visibleCatalog returns the workspace's catalogue, without those of its own kinds
// of which the caller may call nothing.
func (h *handler) visibleCatalog(r *http.Request) (*op.Catalog, *fault.Error) {
	from := newCall(r).Origin
	catalog, failure := h.Invoker.CatalogOf(r.Context(), from)
	if failure != nil {
		return nil, failure
	}
	usable, failure := h.Invoker.List(r.Context(), from)
	groups := map[string]bool{}
	for _, o := range usable {
		groups[o.Group()] = true
	}
	visible := slices.DeleteFunc(catalog.Own(), func(o *op.Operation) bool { return !groups[o.Group()] })
	return h.Catalog.Overlay(catalog.Model(), op.Groups(visible)...), failure
}
