package document

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/gabriel-vasile/mimetype"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

//go:embed detach.lua
var detachFilter []byte

// Pandoc's names for formats, where they are not the extension.
var (
	pandocReaders = map[format]string{markdown: "gfm+footnotes+yaml_metadata_block", html: "html-native_divs-native_spans"}
	pandocWriters = map[format]string{markdown: "gfm+footnotes+yaml_metadata_block", txt: "plain"}
)

// titleFields holds, for formats that must have a title, the field that takes it.
var titleFields = map[format]string{html: "pagetitle", epub: "title"}

// runPandoc converts a document in two steps. The input is read under
// --sandbox, into a tree that refers to nothing but its own pictures. Only that
// tree is written without it, since under --sandbox the builds of Linux
// distributions cannot find their own templates.
func (d document) runPandoc(ctx context.Context, r *tool.Run, to format) (document, error) {
	dir, err := r.TempDir()
	if err != nil {
		return d, err
	}
	var assets []byte
	for _, asset := range d.assets {
		assets = fmt.Appendf(assets, "%s\x00%s\x00", asset.Name, asset.Path)
	}
	err = errors.Join(os.WriteFile(filepath.Join(dir, "detach.lua"), detachFilter, 0o600), os.WriteFile(filepath.Join(dir, "assets"), assets, 0o600))
	if err != nil {
		return d, err
	}
	picture := "picture" + rand.Text()
	var lost []string
	err = r.Command(ctx, tool.Command{
		Engine: engine.Pandoc, Dir: dir,
		Args: []string{"--sandbox", "--from", pandocName(pandocReaders, d.format), "--lua-filter", "detach.lua", "--output", "tree.json", d.Path},
		Env: []string{
			"BUREAU_PICTURE=" + picture, "BUREAU_PACKED=" + strconv.FormatBool(to.is(docx, odt, epub)),
			"BUREAU_TITLE=" + tool.Stem(d.Name), "BUREAU_TITLE_FIELD=" + titleFields[to],
		},
		Stdout: tool.Lines(func(source string) { lost = append(lost, source) }),
	})
	if err != nil {
		return d, d.explain(err)
	}
	if len(lost) > 0 {
		advice := ""
		if d.format.is(markdown, html) {
			advice = " Give such files in 'assets'."
		}
		r.Warnf("Pictures that are not inside the document were left out: %d, starting with '%.100s'.%s", len(lost), lost[0], advice)
	}
	r.Progress(0.4)
	out := d.as(to, r.Temp(to.ext()))
	err = r.Command(ctx, tool.Command{Engine: engine.Pandoc, Dir: dir, Args: []string{
		"--standalone", "--wrap", "none", "--to", pandocName(pandocWriters, to), "--output", out.Path, "tree.json",
	}})
	if err == nil && to.is(markdown, html) {
		err = inlinePictures(out.Path, dir, picture)
	}
	return out, err
}

func pandocName(names map[format]string, f format) string {
	if name, ok := names[f]; ok {
		return name
	}
	return string(f)
}

// explain tells an input that Pandoc cannot parse from a failure of Pandoc.
func (d document) explain(err error) error {
	e, ok := errors.AsType[*fault.Error](err)
	switch {
	case !ok || e.Code != fault.ExternalFailure:
		return err
	case e.ExitCode == 6: // an unknown option
		return fault.Newf(fault.Unsupported, "This needs Pandoc 2.17 or later.").WithCause(errors.New(e.Stderr))
	case slices.Contains([]int{44, 63, 64, 65, 92}, e.ExitCode): // its errors of XML, containers, parsing and decoding
		return tool.BadInput(d, "cannot be read as %s: %.200s", d.format, e.Stderr)
	}
	return err
}

// inlinePictures replaces the names of saved pictures with data URLs, so that
// the output is one file.
func inlinePictures(path, dir, prefix string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text = regexp.MustCompile(prefix+`\d+\.[[:alnum:]]+`).ReplaceAllFunc(text, func(name []byte) []byte {
		data, readErr := os.ReadFile(filepath.Join(dir, string(name)))
		err = errors.Join(err, readErr)
		return base64.StdEncoding.AppendEncode(fmt.Appendf(nil, "data:%s;base64,", mimetype.Detect(data)), data)
	})
	return errors.Join(err, os.WriteFile(path, text, 0o666))
}
