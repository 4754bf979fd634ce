// Package markdown turns users' Markdown into HTML that is safe to put in a page or a mail.
package markdown

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// HTML renders Markdown. Any HTML in it stays text, and a link that would run a script leads nowhere.
func HTML(source string) string { return render(pages(), source) }

// Letter is [HTML] for text whose line breaks are meant, as those of a signature are.
func Letter(source string) string { return render(letters(), source) }

var (
	pages   = sync.OnceValue(func() goldmark.Markdown { return newMarkdown() })
	letters = sync.OnceValue(func() goldmark.Markdown { return newMarkdown(goldmark.WithRendererOptions(html.WithHardWraps())) })
)

// newMarkdown has every parser but the two for HTML, which would otherwise be dropped.
func newMarkdown(options ...goldmark.Option) goldmark.Markdown {
	without := func(all []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
		return slices.DeleteFunc(all, func(p util.PrioritizedValue) bool { return reflect.TypeOf(p.Value) == reflect.TypeOf(unwanted) })
	}
	p := parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
	return goldmark.New(append(options, goldmark.WithParser(p), goldmark.WithExtensions(extension.GFM))...)
}

func render(m goldmark.Markdown, source string) string {
	var out strings.Builder
	_ = m.Convert([]byte(source), &out) // only a writer can fail
	return out.String()
}
