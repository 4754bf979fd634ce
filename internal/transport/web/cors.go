package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Origins are the other sites whose pages may call the server with a token. Each
// is written as a browser sends it in the Origin header.
type Origins []string

// ParseOrigins reads a list such as "https://app.example.com, http://localhost:6274".
func ParseOrigins(text string) (Origins, error) {
	var origins Origins
	for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		origin := strings.TrimSuffix(strings.ToLower(item), "/")
		u, err := url.Parse(origin)
		if err != nil || u.Hostname() == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
			return nil, fmt.Errorf("'%s' is not an origin such as https://app.example.com, with no path and no wildcard", item)
		}
		origins = append(origins, strings.TrimSuffix(origin, defaultPorts[u.Scheme]))
	}
	return origins, nil
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// exposedHeaders are those of a response that a page may read.
const exposedHeaders = "Accept-Ranges, Allow, Content-Disposition, Content-Range, ETag, Idempotent-Replayed, " +
	"RateLimit, RateLimit-Policy, Retry-After, WWW-Authenticate, X-Request-Id"

// Allow answers CORS for the origins. It passes their requests on as a program's,
// with no Origin and no cookie, so an allowed page never acts as whoever is signed
// in to the console. Other requests pass unchanged, to meet [Site.CheckOrigin].
func (o Origins) Allow(next http.Handler) http.Handler {
	if len(o) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h, origin := w.Header(), r.Header.Get("Origin")
		h.Add("Vary", "Origin")
		if !slices.Contains(o, origin) {
			next.ServeHTTP(w, r)
			return
		}
		h.Set("Access-Control-Allow-Origin", origin)
		if r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != "" {
			h.Add("Vary", "Access-Control-Request-Headers")
			h.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
			h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
			h.Set("Access-Control-Max-Age", "7200")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		h.Set("Access-Control-Expose-Headers", exposedHeaders)
		if u, err := url.Parse(origin); err == nil && !strings.EqualFold(u.Host, r.Host) { // the server's own pages keep their session
			r = r.Clone(r.Context())
			r.Header.Del("Origin")
			r.Header.Del("Cookie")
		}
		next.ServeHTTP(w, r)
	})
}
