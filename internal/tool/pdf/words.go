package pdf

import (
	"context"
	"html"
	"regexp"
	"strconv"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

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
	element := regexp.MustCompile(`(?s)<word xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.*?)</word>`)
	words := make([][]word, len(pages))
	for i, page := range pages {
		for _, match := range element.FindAllStringSubmatch(page, -1) {
			var n [4]float64
			for j := range n {
				n[j], _ = strconv.ParseFloat(match[j+1], 64)
			}
			words[i] = append(words[i], word{html.UnescapeString(match[5]), shift(0, 0).bounds(rectangle{point{n[0], n[1]}, point{n[2], n[3]}})})
		}
	}
	return words, err
}

// everyPage returns the indexes of all pages.
func (d *document) everyPage() []int {
	indexes := make([]int, len(d.pages))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// fromTop turns a box that is measured from the top of a view into one of the view's own.
func (v view) fromTop(box rectangle) rectangle {
	return rectangle{point{box.min.x, v.size.y - box.max.y}, point{box.max.x, v.size.y - box.min.y}}
}

func (r rectangle) intersect(s rectangle) rectangle {
	return rectangle{point{max(r.min.x, s.min.x), max(r.min.y, s.min.y)}, point{min(r.max.x, s.max.x), min(r.max.y, s.max.y)}}
}

func (r rectangle) union(s rectangle) rectangle {
	return rectangle{point{min(r.min.x, s.min.x), min(r.min.y, s.min.y)}, point{max(r.max.x, s.max.x), max(r.max.y, s.max.y)}}
}

func (r rectangle) grow(by float64) rectangle {
	return rectangle{point{r.min.x - by, r.min.y - by}, point{r.max.x + by, r.max.y + by}}
}

func (r rectangle) array() types.Array {
	return types.NewNumberArray(r.min.x, r.min.y, r.max.x, r.max.y)
}
