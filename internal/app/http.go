package app

import (
	"net/http"
	"net/url"

	"github.com/bureauhq/bureau/internal/transport/authorize"
	"github.com/bureauhq/bureau/internal/transport/console"
	"github.com/bureauhq/bureau/internal/transport/mcp"
	"github.com/bureauhq/bureau/internal/transport/public"
	"github.com/bureauhq/bureau/internal/transport/reference"
	"github.com/bureauhq/bureau/internal/transport/rest"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// handler returns everything that the server serves.
func (a *App) handler() (http.Handler, error) {
	address, err := url.Parse(a.BaseURL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.Path != "" {
		return nil, misconfigured("--public-url must be an address with no path, such as https://bureau.example.com")
	}
	origins, err := web.ParseOrigins(a.config.AllowOrigins)
	if err != nil {
		return nil, misconfigured("--allow-origins cannot be used: %v", err)
	}
	site := web.Site{URL: address}
	docs := reference.Source{Catalog: a.Catalog, BaseURL: a.BaseURL, Version: version()}
	api := origins.Allow(rest.Handler(rest.Config{
		Invoker: a.Pipeline, Catalog: a.Catalog, Site: site, MaxUpload: a.config.MaxUpload,
		Document: docs.OpenAPI(), DocumentOf: docs.OpenAPIOf,
	}))

	mux := http.NewServeMux()
	mux.Handle("/mcp", origins.Allow(mcp.Handler(a.mcpConfig(), site)))
	pages := console.Config{Invoker: a.Pipeline, Catalog: a.Catalog, Site: site}
	mux.Handle(console.Root, console.Handler(pages))
	mux.Handle("GET /{$}", http.RedirectHandler(console.Root, http.StatusFound))
	authorize.Mount(mux, authorize.Config{Invoker: a.Pipeline, Catalog: a.Catalog, Site: site, ShowFailure: console.FailurePage(pages)})
	public.Mount(mux, a.Pipeline)
	mux.Handle("GET /docs/errors", docs.ErrorsPage())
	mux.Handle("GET /llms.txt", docs.Guide())
	mux.HandleFunc("GET /healthz", a.healthy)
	mux.HandleFunc("GET /readyz", a.ready)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest.Serves(r.URL.Path) {
			api.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	}), nil
}

func (a *App) mcpConfig() mcp.Config {
	return mcp.Config{Invoker: a.Pipeline, Catalog: a.Catalog, Version: version()}
}
