package document

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

//go:embed offline.py
var offlineModule []byte

// weasyPrint lays out an HTML document as a PDF. What the document links to is taken
// from the assets, by the last part of its address, and is never fetched.
func (d document) weasyPrint(ctx context.Context, r *tool.Run, assets []op.File) (document, error) {
	page, err := os.ReadFile(d.Path)
	if err != nil {
		return d, err
	}
	dir, err := r.TempDir()
	if err != nil {
		return d, err
	}
	paths := map[string]string{}
	for _, asset := range assets {
		paths[asset.Name] = asset.Path
	}
	err = errors.Join(os.WriteFile(filepath.Join(dir, "sitecustomize.py"), offlineModule, 0o600),
		os.WriteFile(filepath.Join(dir, "assets.json"), schema.Marshal(paths), 0o600))
	if err != nil {
		return d, err
	}
	var log pageLog
	out := d.as(pdf, r.Temp(".pdf"))
	err = r.Command(ctx, tool.Command{
		Engine: engine.WeasyPrint, Env: []string{"PYTHONPATH=" + dir}, Stdin: bytes.NewReader(page),
		Args:   []string{"--encoding", "utf-8", "--presentational-hints", "--base-url", "file:///", "-", out.Path},
		Stdout: tool.Lines(log.fromModule), Stderr: tool.Lines(log.fromEngine),
	})
	if err != nil {
		return d, err
	}
	if !log.offline {
		return d, fault.Newf(fault.Unsupported, "This build of WeasyPrint ignores PYTHONPATH, so it cannot be kept from loading what a page links to.").
			WithRemediation("Install it with pip, or from your system's packages.")
	}
	if len(log.refused) > 0 {
		r.Warnf("Styles, fonts or pictures that are not inside the document were left out: %d, starting with '%.100s'. Give such files in 'assets'.", len(log.refused), log.refused[0])
	}
	if len(log.unreadable) > 0 {
		r.Warnf("Pictures or styles that cannot be read were left out: %d.", len(log.unreadable))
	}
	if len(log.ignored) > 0 {
		r.Warnf("CSS that has no meaning in print, or is not supported, was ignored: %d rules, starting with '%.100s'.", len(log.ignored), log.ignored[0])
	}
	if bytes.Contains(bytes.ToLower(page), []byte("<script")) {
		r.Warnf("Scripts were not run, so whatever they would add to the page is missing.")
	}
	return out, nil
}

// A pageLog gathers what WeasyPrint left out. Its two methods may be called at once.
type pageLog struct {
	offline                      bool
	refused, ignored, unreadable []string
}

func (l *pageLog) fromModule(line string) {
	name, refused := strings.CutPrefix(line, "refused ")
	if l.offline = l.offline || line == "offline"; refused && !slices.Contains(l.refused, name) {
		l.refused = append(l.refused, name)
	}
}

func (l *pageLog) fromEngine(line string) {
	if rest, ok := strings.CutPrefix(line, "WARNING: Ignored `"); ok {
		rule, _, _ := strings.Cut(rest, "`")
		l.ignored = append(l.ignored, rule)
	} else if strings.HasPrefix(line, "ERROR: Failed to load") && !strings.Contains(line, "not inside the document") {
		l.unreadable = append(l.unreadable, line)
	}
}
