package pdf

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

// A span is one item of a list of pages. Its ends count from 1, or are lastPage.
type span struct{ from, to, step int }

const lastPage = -1

// parsePages reads a list such as "1-3,7,10-". Its items are pages, ranges
// either way round or open at one end, "odd" and "even"; "last" is a page. An
// empty list is every page.
func parsePages(param, list string) ([]span, error) {
	if strings.TrimSpace(list) == "" {
		return []span{{1, lastPage, 1}}, nil
	}
	var spans []span
	for item := range strings.SplitSeq(list, ",") {
		s, ok := parseSpan(strings.ToLower(strings.TrimSpace(item)))
		if !ok {
			return nil, fault.InvalidParam(param, "has %q, which is not a page from 1, a range such as 2-5 or 7-, last, odd or even", item)
		}
		spans = append(spans, s)
	}
	return spans, nil
}

func parseSpan(item string) (span, bool) {
	switch item {
	case "odd":
		return span{1, lastPage, 2}, true
	case "even":
		return span{2, lastPage, 2}, true
	case "", "-":
		return span{}, false
	}
	first, second, isRange := strings.Cut(item, "-")
	if !isRange {
		second = first
	}
	s := span{parsePage(first, 1), parsePage(second, lastPage), 1}
	return s, s.from != 0 && s.to != 0
}

// parsePage returns 0 for what is not a page.
func parsePage(text string, ifEmpty int) int {
	switch text = strings.TrimSpace(text); text {
	case "":
		return ifEmpty
	case "last":
		return lastPage
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

func checkPages(param, list string) error {
	_, err := parsePages(param, list)
	return err
}

// choose returns the indexes of the pages in a list, in its order and with its
// repeats. There is at least one.
func (d *document) choose(param, list string) ([]int, error) {
	spans, err := parsePages(param, list)
	if err != nil {
		return nil, err
	}
	var chosen []int
	count := len(d.pages)
	for _, s := range spans {
		if s.from == lastPage {
			s.from = count
		}
		if s.to == lastPage {
			s.to = count
		}
		if beyond := max(s.from, s.to); s.step == 1 && beyond > count {
			return nil, fault.InvalidParam(param, "has page %d, but '%s' ends at page %d", beyond, d.Name, count)
		}
		if s.step == 1 && s.from > s.to {
			s.step = -1
		}
		for n := s.from; (s.to-n)*s.step >= 0; n += s.step {
			chosen = append(chosen, n-1)
		}
		if len(chosen) > maxPages {
			return nil, tooManyPages("The list in " + param)
		}
	}
	if chosen == nil {
		return nil, fault.InvalidParam(param, "selects no page of '%s'", d.Name)
	}
	return chosen, nil
}

// formatPages writes indexes as a list of pages.
func formatPages(indexes []int) string {
	var items []string
	for len(indexes) > 0 {
		n := 1
		for n < len(indexes) && indexes[n] == indexes[0]+n {
			n++
		}
		item := strconv.Itoa(indexes[0] + 1)
		if n > 1 {
			item += "-" + strconv.Itoa(indexes[0]+n)
		}
		items, indexes = append(items, item), indexes[n:]
	}
	return strings.Join(items, ",")
}

// Selection is the parameter of the tools that can work on some pages only.
type Selection struct {
	Pages string `json:"pages" is:"max=10000" doc:"The pages to work on, such as 1-3,7,10- or odd, even or last. By default all."`
}

// Validate implements [op.Validator].
func (s Selection) Validate() error { return checkPages("pages", s.Pages) }

// of returns the indexes of the selected pages, each once and in order.
func (s Selection) of(d *document) ([]int, error) {
	chosen, err := d.choose("pages", s.Pages)
	slices.Sort(chosen)
	return slices.Compact(chosen), err
}

// everyPage returns the indexes of all pages.
func (d *document) everyPage() []int {
	indexes := make([]int, len(d.pages))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}
