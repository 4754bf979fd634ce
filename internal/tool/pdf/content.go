package pdf

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// streams returns the parts of a page's content.
func (d *document) streams(p page) types.Array {
	if _, single := d.get(p.Dict["Contents"]).(types.StreamDict); single {
		return types.Array{p.Dict["Contents"]}
	}
	return d.array(p.Dict["Contents"])
}

// content joins streams, and says whether all could be read.
func (d *document) content(streams ...types.Object) (content []byte, whole bool) {
	whole = true
	for _, stream := range streams {
		part, ok := d.decoded(stream)
		content, whole = append(append(content, part...), '\n'), whole && ok
	}
	return content, whole
}

const (
	blanks     = "\x00\t\n\f\r "
	delimiters = blanks + "()<>[]{}/%"
)

var inlineImageEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\sEI\s`) })

// tokens yields the operators, names and numbers of content, passing over its
// strings, comments and inline images.
func tokens(content []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := content; len(rest) > 0; {
			n := 1
			switch c := rest[0]; {
			case c == '(':
				n = stringLength(rest)
			case c == '%':
				n = lengthBefore(rest, "\r\n")
			case c == '/' || strings.IndexByte(delimiters, c) < 0:
				if n = lengthBefore(rest, delimiters); !yield(rest[:n]) {
					return
				}
				if string(rest[:n]) == "ID" {
					end := inlineImageEnd().FindIndex(rest)
					if end == nil {
						return
					}
					n = end[1]
				}
			}
			rest = rest[min(n, len(rest)):]
		}
	}
}

func lengthBefore(data []byte, stops string) int {
	n := 1
	for n < len(data) && strings.IndexByte(stops, data[n]) < 0 {
		n++
	}
	return n
}

func stringLength(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(data)
}

// namesIn returns the names in content, each once and in order.
func namesIn(content []byte) []string {
	var names []string
	seen := map[string]bool{}
	for token := range tokens(content) {
		if raw, isName := bytes.CutPrefix(token, []byte("/")); isName && !seen[string(raw)] {
			seen[string(raw)] = true
			name, _ := types.DecodeName(string(raw))
			names = append(names, name)
		}
	}
	return names
}

// images returns the images that a page draws, each once and in order.
func (d *document) images(p page) []types.Object {
	var found []types.Object
	seen := map[int]bool{}
	var walk func(resources types.Dict, streams ...types.Object)
	walk = func(resources types.Dict, streams ...types.Object) {
		xobjects := d.dict(resources["XObject"])
		if len(xobjects) == 0 {
			return
		}
		content, _ := d.content(streams...)
		for _, name := range namesIn(content) {
			o := xobjects[name]
			if seen[idOf(o)] {
				continue
			}
			seen[idOf(o)] = true
			switch entries := d.dict(o); {
			case d.name(entries["Subtype"]) == "Image":
				found = append(found, o)
			case entries["Resources"] != nil:
				walk(d.dict(entries["Resources"]), o)
			case entries != nil:
				walk(resources, o)
			}
		}
	}
	walk(d.dict(p.Dict["Resources"]), d.streams(p)...)
	return found
}

// A placement is an XObject and where it goes, in a page's own coordinates.
type placement struct {
	xobject types.Object
	at      matrix
}

// overlay draws on top of a page, whatever state its content leaves behind.
func (d *document) overlay(p page, placements ...placement) {
	// Other pages may share the resources.
	resources, xobjects := types.Dict{}, types.Dict{}
	maps.Copy(resources, d.dict(p.Dict["Resources"]))
	maps.Copy(xobjects, d.dict(resources["XObject"]))
	resources["XObject"], p.Dict["Resources"] = xobjects, resources

	content, _ := d.content(d.streams(p)...)
	depth, lowest := 0, 0
	for token := range tokens(content) {
		switch string(token) {
		case "q":
			depth++
		case "Q":
			depth--
			lowest = min(lowest, depth)
		}
	}
	before := strings.Repeat("q\n", 1-lowest)
	after := []byte("\n" + strings.Repeat("Q\n", 1-lowest+depth))
	serial := 0
	for _, placed := range placements {
		name := ""
		for name == "" || xobjects[name] != nil {
			serial++
			name = "Overlay" + strconv.Itoa(serial)
		}
		xobjects[name] = placed.xobject
		after = fmt.Appendf(after, "q %s cm /%s Do Q\n", placed.at, name)
	}
	p.Dict["Contents"] = slices.Concat(
		types.Array{d.addStream(types.Dict{}, []byte(before))}, d.streams(p), types.Array{d.addStream(types.Dict{}, after)})
}
