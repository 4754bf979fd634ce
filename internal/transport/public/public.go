// Package public serves what needs no credential: published records, and forms.
package public

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/web"
)

type site struct{ invoker op.Invoker }

// Mount adds the routes under /public and /forms.
func Mount(mux *http.ServeMux, invoker op.Invoker) {
	s := site{invoker}
	for pattern, h := range map[string]http.HandlerFunc{
		"GET /public/{site}/{kind}":                   s.read("public.list", "site", "kind"),
		"GET /public/{site}/{kind}/{slug}":            s.read("public.get", "site", "kind", "slug"),
		"GET /public/{site}/{kind}/{slug}/files/{id}": s.read("public.download", "site", "kind", "slug", "id"),
		"GET /forms/{id}":                             s.showForm,
		"POST /forms/{id}":                            s.submitForm,
		"/public/":                                    s.noRoute,
		"/forms/":                                     s.noRoute,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Access-Control-Expose-Headers", "ETag, Retry-After, X-Request-Id")
			h(w, r)
		})
	}
}

func (s site) invoke(r *http.Request, call op.Call) op.Result {
	call.Origin, call.Name = op.Origin{Interface: op.Web, Address: web.Origin(r, op.Web).Address}, r.Method+" "+r.URL.Path
	return s.invoker.Invoke(r.Context(), call)
}

// noRoute answers a browser's preflight, and whatever has no route.
func (s site) noRoute(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodOptions {
		w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
		w.Header().Set("Access-Control-Allow-Headers", "Content-Type, Idempotency-Key, If-None-Match")
		w.Header().Set("Access-Control-Max-Age", "86400")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	web.Fail(w, s.invoke(r, op.Call{Refusal: fault.NoSuch("route", r.Method+" "+r.URL.Path)}).Err)
}

// read serves an operation that takes the wildcards of its path, and a query.
func (s site) read(id string, wildcards ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text, err := web.ReadQuery(r)
		if text == nil {
			text = url.Values{}
		}
		for _, name := range wildcards {
			text.Set(name, r.PathValue(name))
		}
		result := s.invoke(r, op.Call{Operation: id, Text: text, Refusal: err})
		web.Describe(w, result)
		switch {
		case result.Err != nil:
			web.Fail(w, result.Err)
		case result.Stream != nil:
			if err := web.Send(w, r, result.Stream); err != nil {
				web.Fail(w, s.invoke(r, op.Call{Refusal: err}).Err)
			}
		default:
			answerCacheable(w, r, result)
		}
	}
}

// answerCacheable lets a cache keep the result, for as long as it is still what is published.
func answerCacheable(w http.ResponseWriter, r *http.Request, result op.Result) {
	digest := sha256.Sum256(append(slices.Clip(result.Data), result.NextCursor...))
	tag := `"` + hex.EncodeToString(digest[:12]) + `"`
	w.Header().Set("ETag", "W/"+tag) // weak, since each body has its own request ID
	w.Header().Set("Cache-Control", "public, no-cache")
	if strings.Contains(r.Header.Get("If-None-Match"), tag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(result.AppendBody(nil)) // a visitor who has gone needs no answer
}
