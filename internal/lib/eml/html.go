package eml

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// PlainText returns what a reader sees of HTML, with a line for each block, a tab
// between cells, and the address after each link that does not show it.
func PlainText(source string) string {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil { // it nests too deeply
		return regexp.MustCompile(`<[^>]*>`).ReplaceAllString(source, " ")
	}
	var out strings.Builder
	writeText(&out, root, 0, false)
	text := regexp.MustCompile(`[ \t]*\n[ \t]*`).ReplaceAllString(out.String(), "\n")
	// A block's edge is a line break, however many edges meet.
	text = regexp.MustCompile(`[ \t]*\n?(\x00[ \t]*)+`).ReplaceAllString(text, "\n")
	return strings.TrimSpace(regexp.MustCompile(`\n{3,}`).ReplaceAllString(text, "\n\n"))
}

// writeText writes a node. Number is its place in a numbered list, or 0.
func writeText(out *strings.Builder, n *html.Node, number int, preformatted bool) {
	before, after := "", ""
	switch name := n.Data; {
	case n.Type == html.TextNode && preformatted:
		before = n.Data
	case n.Type == html.TextNode:
		before = collapse(n.Data)
	case n.Type != html.ElementNode:
	case slices.Contains([]string{"head", "script", "style", "template"}, name) || isHidden(n):
		return
	case name == "br":
		before = "\n"
	case name == "td" || name == "th":
		after = "\t"
	case name == "li" && number != 0:
		before, after = "\x00"+strconv.Itoa(number)+". ", "\x00"
	case name == "li":
		before, after = "\x00- ", "\x00"
	case slices.Contains([]string{"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre"}, name):
		before, after = "\x00", "\n\n\x00"
	case slices.Contains([]string{"div", "tr", "table", "ul", "ol", "hr", "section"}, name):
		before, after = "\x00", "\x00"
	}
	out.WriteString(before)
	start, next := out.Len(), 0
	if n.Data == "ol" {
		first, _ := strconv.Atoi(attribute(n, "start"))
		next = max(first, 1)
	}
	for child := range n.ChildNodes() {
		if writeText(out, child, next, preformatted || n.Data == "pre"); next != 0 && child.DataAtom == atom.Li {
			next++
		}
	}
	if link := attribute(n, "href"); n.Data == "a" && strings.HasPrefix(link, "http") {
		if label := strings.TrimSpace(out.String()[start:]); label != "" && label != link {
			after = " (" + link + ")"
		}
	}
	out.WriteString(after)
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// isHidden finds the text that senders write for the list of mails, or for programs, and not for readers.
func isHidden(n *html.Node) bool {
	return strings.Contains(strings.ToLower(strings.ReplaceAll(attribute(n, "style"), " ", "")), "display:none")
}

// collapse makes each run of white space one space.
func collapse(text string) string {
	words := strings.Join(strings.Fields("|"+text+"|"), " ")
	return words[1 : len(words)-1]
}
