package eml

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// PlainText returns what a reader sees of HTML, with a line for each block, a tab
// between cells, and the address after each link that does not show it.
func PlainText(source string) string {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil { // it nests too deeply
		return regexp.MustCompile(`<[^>]*>`).ReplaceAllString(source, " ")
	}
	var out strings.Builder
	writeText(&out, root, false)
	text := regexp.MustCompile(`[ \t]*\n[ \t]*`).ReplaceAllString(out.String(), "\n")
	// A block's edge is a line break, however many edges meet.
	text = regexp.MustCompile(`[ \t]*\n?(\x00[ \t]*)+`).ReplaceAllString(text, "\n")
	return strings.TrimSpace(regexp.MustCompile(`\n{3,}`).ReplaceAllString(text, "\n\n"))
}

func writeText(out *strings.Builder, n *html.Node, preformatted bool) {
	before, after := "", ""
	switch name := n.Data; {
	case n.Type == html.TextNode && preformatted:
		before = n.Data
	case n.Type == html.TextNode:
		before = collapse(n.Data)
	case n.Type != html.ElementNode:
	case slices.Contains([]string{"head", "script", "style", "template"}, name):
		return
	case name == "br":
		before = "\n"
	case name == "td" || name == "th":
		after = "\t"
	case name == "li":
		before, after = "\x00- ", "\x00"
	case slices.Contains([]string{"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre"}, name):
		before, after = "\x00", "\n\n\x00"
	case slices.Contains([]string{"div", "tr", "table", "ul", "ol", "hr", "section"}, name):
		before, after = "\x00", "\x00"
	}
	out.WriteString(before)
	start := out.Len()
	for child := range n.ChildNodes() {
		writeText(out, child, preformatted || n.Data == "pre")
	}
	for _, a := range n.Attr {
		label := strings.TrimSpace(out.String()[start:])
		if n.Data == "a" && a.Key == "href" && strings.HasPrefix(a.Val, "http") && label != "" && label != a.Val {
			after = " (" + a.Val + ")"
		}
	}
	out.WriteString(after)
}

// collapse makes each run of white space one space.
func collapse(text string) string {
	words := strings.Join(strings.Fields("|"+text+"|"), " ")
	return words[1 : len(words)-1]
}
