package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

type toolSummary struct {
	ID, Category, Summary, Hint string
	Href                        string `json:"-"`
	Available                   bool
	Missing                     []string
}

// Name is the tool's name within its category.
func (t toolSummary) Name() string { return label(strings.TrimPrefix(t.ID, t.Category+".")) }

// A shelf is the entries of a catalogue that belong together.
type shelf[T any] struct {
	Title string
	Items []T
}

func shelve[T any](shelves []shelf[T], title string, item T) []shelf[T] {
	i := slices.IndexFunc(shelves, func(s shelf[T]) bool { return s.Title == title })
	if i < 0 {
		return append(shelves, shelf[T]{title, []T{item}})
	}
	shelves[i].Items = append(shelves[i].Items, item)
	return shelves
}

func toolsArea() area {
	return area{
		routes:  map[string]pageFunc{"GET tools": (*visit).tools},
		entries: []entry{{menu: filesMenu, section: "tools", text: "Tools", path: "tools", shown: (*visit).mayRunTools}},
	}
}

// synonyms are the catalogue's words for some that people type.
var synonyms = map[string]string{
	"word": "docx", "doc": "docx", "excel": "xlsx", "xls": "xlsx", "spreadsheet": "table", "powerpoint": "pptx", "slides": "pptx",
	"photo": "image", "picture": "image", "jpg": "jpeg", "heif": "heic", "movie": "video", "sound": "audio", "music": "audio",
	"combine": "merge", "join": "merge", "shrink": "compress", "smaller": "compress", "reduce": "compress", "scan": "ocr", "scanned": "ocr",
	"unzip": "extract", "unpack": "extract", "cut": "trim", "scale": "resize", "hash": "checksum", "exif": "metadata", "turn": "rotate",
}

// fillers are words of a search that say nothing about a tool.
var fillers = []string{"a", "an", "the", "to", "into", "from", "of", "in", "my", "file", "files", "make"}

// relevance ranks a tool for a search: 0 if it lacks one of the words, and higher
// the more of them are in its name and summary rather than among its options.
func relevance(o *op.Operation, query string) (score int) {
	name, summary, rest := o.ID, o.Summary, o.Description
	for _, f := range o.Input.Fields {
		rest += " " + f.Doc + " " + strings.Join(cmp.Or(f.Items, f).Enum, " ")
	}
	for _, word := range strings.FieldsFunc(strings.ToLower(query), isSeparator) {
		switch has := func(text string) bool { return hasWord(text, word) || hasWord(text, synonyms[word]) }; {
		case slices.Contains(fillers, word):
		case has(name):
			score += 4
		case has(summary):
			score += 2
		case has(rest):
			score++
		default:
			return 0
		}
	}
	return score + 1
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// hasWord reports whether a word of a text begins with another, or with its singular.
func hasWord(text, word string) bool {
	if len(word) > 3 {
		word = strings.TrimSuffix(word, "s")
	}
	return word != "" && slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(text), isSeparator), func(w string) bool { return strings.HasPrefix(w, word) })
}

func (v *visit) mayRunTools() bool {
	return slices.ContainsFunc(v.Catalog.All(), func(o *op.Operation) bool { return o.Kind == op.KindTool && v.may(o.ID) })
}

// A toolbox is the body of the catalogue's page.
type toolbox struct {
	// Upload takes files to choose a tool for. Once it has, Chosen names them.
	Upload *form
	Chosen string

	Toolbar *toolbar
	Shelves []shelf[toolSummary]
}

// tools shows the catalogue. Its address may name files to take to the tool chosen.
func (v *visit) tools() *fault.Error {
	var all []toolSummary
	if failure := v.read("tools.list", nil, &all).Err; failure != nil {
		return failure
	}
	query := v.r.URL.Query()
	files := url.Values{"input": query["input"]}
	body := toolbox{Toolbar: &toolbar{Query: new(query.Get("query")), Hidden: files}}
	var chosen op.FileInfo
	if query.Has("input") && v.try("files.get", values("id", query.Get("input")), &chosen) {
		if body.Chosen = chosen.Name; len(query["input"]) > 1 {
			body.Chosen += fmt.Sprintf(" and %d more", len(query["input"])-1)
		}
	} else {
		body.Upload = v.embeddedForm("files.upload")
	}
	scores := map[string]int{}
	for _, t := range all {
		if o := v.Catalog.ByID(t.ID); o != nil {
			scores[t.ID] = relevance(o, query.Get("query"))
		}
	}
	slices.SortStableFunc(all, func(a, b toolSummary) int { return scores[b.ID] - scores[a.ID] })
	for _, t := range first(all, func(t toolSummary) bool { return strings.Contains(chosen.MIME, t.Category) }) {
		if scores[t.ID] > 0 {
			t.Href = address("do/"+t.ID, files)
			body.Shelves = shelve(body.Shelves, label(t.Category), t)
		}
	}
	return v.show("tools", page{Title: "Tools", Section: "tools", Body: body})
}
