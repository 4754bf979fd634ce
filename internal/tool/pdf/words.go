package pdf

import (
	"context"
	"html"
	"regexp"
	"strconv"
	"sync"

	"github.com/bureauhq/bureau/internal/tool"
)

// A word is some text of a page. Its box is in points from the top left of the page as
// that is displayed.
type word struct {
	text string
	box  rectangle
}

// pageWords returns the words of each of the pages, in reading order.
func pageWords(ctx context.Context, r *tool.Run, path string, indexes []int) ([][]word, error) {
	pages, err := pageTexts(ctx, r, path, indexes, "</page>", "-bbox")
	words := make([][]word, len(pages))
	for i, page := range pages {
		words[i] = parseWords(page, -1)
	}
	return words, err
}

var wordElement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)<word xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.*?)</word>`)
})

// parseWords returns the first words in what 'pdftotext -bbox' prints, or all if the limit is -1.
func parseWords(page string, limit int) (words []word) {
	for _, match := range wordElement().FindAllStringSubmatch(page, limit) {
		var n [4]float64
		for i := range n {
			n[i], _ = strconv.ParseFloat(match[i+1], 64)
		}
		words = append(words, word{html.UnescapeString(match[5]), shift(0, 0).bounds(rectangle{point{n[0], n[1]}, point{n[2], n[3]}})})
	}
	return words
}
