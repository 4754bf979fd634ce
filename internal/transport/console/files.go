package console

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

func filesArea() area {
	return area{
		routes: map[string]pageFunc{
			"GET files":              (*visit).files,
			"GET files/{id}":         (*visit).file,
			"GET files/{id}/content": stream("files.download"),
			"GET files/{id}/view":    viewPDF("files.download"),
			"GET -/zip":              (*visit).zipFiles,
			"POST -/upload":          (*visit).receiveFile,
		},
		entries: []entry{{menu: filesMenu, section: "files"}},
		columns: map[string][]string{"files.list": {"name", "mime", "size", "expires_at", "created_at"}},
		rows: map[string]rowHook{"files.list": func(_ *visit, r *row, file object) {
			r.Cells[0].Image, r.Cells[0].Icon = shownFile{FileInfo: as[op.FileInfo](schema.Marshal(file))}.Thumbnail(), "files"
		}},
		forms: map[string]formHook{"files.attach": attachForm, "files.upload": (*visit).uploadForm},
		offers: map[string]offerHook{
			"files.download": never, "files.attach": never, "files.keep": never, "files.delete": (*visit).ownsFile, "files.update": (*visit).ownsFile,
		},
	}
}

func (v *visit) ownsFile(file object) bool {
	return v.who.Role.IsAdmin() || !file.has("account_id") || file.text("account_id") == v.who.AccountID
}

// attachForm takes several files, unless its address names one.
func attachForm(_ *visit, d *draft) {
	if d.control("id") != nil {
		d.add(filesField("id"))
		d.each = "id"
	}
}

// uploadForm takes files that were dropped on the catalogue of tools along to it.
func (v *visit) uploadForm(d *draft) {
	if back, _, _ := strings.Cut(d.query.Get(backParam), "?"); back == Root+"tools" {
		d.notice = func(op.Result) string { return "" }
		d.next = func(op.Result) string {
			files, _ := d.control("input").Value()
			return address("tools", url.Values{"input": as[[]string](files)})
		}
	}
}

func (v *visit) files() *fault.Error {
	g := v.groups.named(schema.Files)
	return v.list(g.list, page{Title: g.title(), Section: g.Name}, listing{Upload: v.embeddedForm("files.upload")})
}

type shownFile struct {
	op.FileInfo
	// Text is the start of a text file.
	Text string
	// Gone marks a job's output that has been deleted or has expired.
	Gone    bool
	Expires *cell
	Actions []link
}

func (f shownFile) Content() string { return address("files/"+f.ID+"/content", nil) }

// Element names the element that previews the file, if one can. None of them
// runs a script in the console, and a type that could is shown as its text.
func (f shownFile) Element() string {
	family, format, _ := strings.Cut(f.MIME, "/")
	switch {
	case family == "image" && slices.Contains([]string{"jpeg", "png", "gif", "webp", "avif", "bmp"}, format):
		return "img"
	case family == "audio" || family == "video":
		return family
	case f.MIME == pdfMIME:
		return "iframe"
	}
	return ""
}

const (
	pdfMIME = "application/pdf"
	// previewBytes is how much of a text file a page shows.
	previewBytes = 16 << 10
	// thumbnailBytes is the largest image that a list has the browser scale down. The
	// server decodes no upload outside the sandbox.
	thumbnailBytes = 8 << 20
)

// Thumbnail is the address of a small picture of the file, if it has one.
func (f shownFile) Thumbnail() string {
	if f.Element() != "img" || f.Size > thumbnailBytes {
		return ""
	}
	return f.Content()
}

func (v *visit) preview(info op.FileInfo) shownFile {
	f := shownFile{FileInfo: info}
	if !strings.HasPrefix(f.MIME, "text/") && !strings.Contains(f.MIME, "json") && !strings.HasSuffix(f.MIME, "xml") {
		return f
	}
	if result := v.invoke(op.Call{Operation: "files.download", Text: values("id", f.ID)}); result.Err == nil {
		defer result.Stream.Content.Close()
		start, _ := io.ReadAll(io.LimitReader(result.Stream.Content, previewBytes)) // the download reports a failure
		if f.Text = strings.ToValidUTF8(string(start), "\uFFFD"); f.Size > previewBytes {
			f.Text += "\n…"
		}
	}
	return f
}

// fileActions leads to what can be done with a file besides downloading and deleting it.
func (v *visit) fileActions(file object) (actions []link) {
	id := file.text("id")
	if v.may("files.keep") && v.ownsFile(file) && file.has("expires_at") {
		actions = append(actions, v.button("Keep", "files.keep", "id", id))
	}
	if v.may("files.attach") && v.ownsFile(file) {
		actions = append(actions, v.dialog("Attach", "files.attach", "id", id))
	}
	if v.mayRunTools() {
		actions = append(actions, link{Text: "Use in a tool", Href: address("tools", values("input", id))})
	}
	return actions
}

func (v *visit) file() *fault.Error {
	var info op.FileInfo
	result := v.read("files.get", values("id", v.r.PathValue("id")), &info)
	if result.Err != nil {
		return result.Err
	}
	g, item := v.groups.named(schema.Files), as[object](result.Data)
	return v.show("file", page{
		Title: info.Name, Section: g.Name, Up: &link{Text: g.title(), Href: g.address()}, Actions: append(v.fileActions(item), v.itemActions(g, item)...),
		Body: struct {
			File  shownFile
			Facts []fact
		}{v.preview(info), v.facts(g.get.Output.Fields, item, "name")},
	})
}

// viewPDF hands the PDF that an operation answers with to the browser's own viewer, which
// runs apart from the page. Nothing else is ever served inline.
func viewPDF(id string) pageFunc {
	return func(v *visit) *fault.Error {
		result := v.invoke(op.Call{Operation: id, Text: values("id", v.r.PathValue("id"))})
		if result.Err != nil {
			return result.Err
		} else if result.Stream.MIME != pdfMIME {
			return v.send(result.Stream)
		}
		defer result.Stream.Content.Close()
		h := v.w.Header()
		h.Set("Content-Type", pdfMIME)
		h.Set("Content-Security-Policy", "script-src 'none'; frame-ancestors 'self'")
		h.Set("Content-Disposition", mime.FormatMediaType("inline", map[string]string{"filename": result.Stream.Name}))
		if content, seeks := result.Stream.Content.(io.ReadSeeker); seeks {
			http.ServeContent(v.w, v.r, "", result.Stream.Modified, content)
		} else {
			_, _ = io.Copy(v.w, result.Stream.Content) // a visitor who has gone needs no more
		}
		return nil
	}
}

func zipAddress(ids []string) string { return address("-/zip", url.Values{"id": ids}) }

// zipFiles sends stored files as one archive, written as it is sent. It refuses before
// the first byte if one of them cannot be read.
func (v *visit) zipFiles() *fault.Error {
	ids := v.r.URL.Query()["id"]
	for _, id := range ids {
		if failure := v.read("files.get", values("id", id), new(object)).Err; failure != nil {
			return failure
		}
	}
	content, out := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		out.CloseWithError(v.writeZip(out, ids))
	}()
	defer func() { <-done }()
	return v.send(&op.Stream{Name: "files.zip", MIME: "application/zip", Size: -1, Content: content})
}

func (v *visit) writeZip(out io.Writer, ids []string) error {
	archive, taken := zip.NewWriter(out), map[string]bool{}
	for _, id := range ids {
		result := v.invoke(op.Call{Operation: "files.download", Text: values("id", id)})
		if result.Err != nil {
			return result.Err
		}
		s := result.Stream
		name, extension := s.Name, path.Ext(s.Name)
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(s.Name, extension), n, extension)
		}
		taken[strings.ToLower(name)] = true
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: s.Modified})
		if err == nil {
			_, err = io.Copy(entry, s.Content)
		}
		if err := errors.Join(err, s.Content.Close()); err != nil {
			return err
		}
	}
	return archive.Close()
}

// attachments are the files of a record.
type attachments struct {
	Files  []shownFile
	Links  []link
	Upload *form
}

func (v *visit) attachments(g *group, id string) *attachments {
	var files []op.FileInfo
	if !v.try("files.list", values("record_id", id, "limit", count(pageSize)), &files) {
		return nil
	}
	a, edits := &attachments{}, v.may(g.Name+".update")
	var ids []string
	for _, info := range files {
		f := shownFile{FileInfo: info}
		if ids = append(ids, info.ID); edits && v.may("files.detach") {
			f.Actions = []link{v.dialog("Detach", "files.detach", "id", info.ID, "record_id", id)}
		}
		if len(a.Files) < cardRows {
			a.Files = append(a.Files, f)
		}
	}
	if len(files) > cardRows {
		a.Links = append(a.Links, link{Text: "See all", Href: address("files", values("record_id", id))})
	}
	if len(files) > 1 && len(files) < pageSize {
		a.Links = append(a.Links, link{Text: "Download all", Href: zipAddress(ids)})
	}
	if edits {
		a.Upload = v.embeddedForm("files.attach", "record_id", id)
	}
	return a
}
