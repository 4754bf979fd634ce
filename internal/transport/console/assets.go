package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

//go:embed templates static
var embedded embed.FS

// assetVersion changes with any asset, so that browsers may keep them for good. It
// is part of their path, which the scripts' imports of each other then share.
var assetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(embedded, "static", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := embedded.ReadFile(name) // a folder has none
		sum.Write(content)
		return nil
	})
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

func assetAddress(name string) string { return address("static/"+assetVersion()+"/"+name, nil) }

// stylesheets returns the address of each, in the order of their names.
var stylesheets = sync.OnceValue(func() []string {
	names, _ := fs.Glob(embedded, "static/css/*.css")
	for i, name := range names {
		names[i] = assetAddress(strings.TrimPrefix(name, "static/"))
	}
	return names
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := "static/" + r.PathValue("name")
	if info, err := fs.Stat(embedded, name); err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.PathValue("version") == assetVersion() { // another node may be of another release
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, embedded, name)
}
