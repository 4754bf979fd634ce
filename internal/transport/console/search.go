package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
	"github.com/bureauhq/bureau/internal/transport/web"
)

func searchArea() area {
	return area{routes: map[string]pageFunc{"GET search": (*visit).search, "GET -/options": (*visit).options}}
}

// A hit is one result of records.search.
type hit struct {
	Kind, ID, Name, Snippet string
	Data                    object
}

// pickerSize is how many options a picker shows at once.
const pickerSize = 20

// options answers the script of a picker as a name is typed.
func (v *visit) options() *fault.Error {
	query := v.r.URL.Query()
	found, failure := v.find(query.Get("target"), strings.TrimSpace(query.Get("query")), pickerSize)
	if failure != nil {
		web.Fail(v.w, failure)
		return nil
	}
	web.JSON(v.w, http.StatusOK, schema.Marshal(append([]control.Option{}, found[:min(len(found), pickerSize)]...)))
	return nil
}

// search finds records of any kind, or goes straight to what an id names.
func (v *visit) search() *fault.Error {
	query := strings.TrimSpace(v.r.URL.Query().Get("query"))
	if to := v.pageOf(query); to != "" {
		return v.redirect(to)
	}
	t := &table{Columns: []column{{Text: "Name"}, {Text: "Kind"}, {Text: "About"}}}
	t.Empty = empty{Icon: "search", Title: "Nothing found", Text: "Search records and files by their words, or paste the ID of a record, job or request."}
	if query == "" {
		t.Empty.Title = "Search the workspace"
	} else {
		var hits []hit
		result := v.read("records.search", values("query", query, "cursor", v.r.URL.Query().Get("cursor")), &hits)
		if result.Err != nil {
			return result.Err
		}
		for _, h := range hits {
			kind, about := h.Kind, &cell{Kind: "phrase"}
			if g := v.groups.named(h.Kind); g != nil {
				if kind = g.noun(); g.isKind() {
					about.Items = v.details(g, h.Data)
				}
			}
			if h.Snippet != "" && h.Snippet != h.Name {
				about.Items = append(about.Items, &cell{Kind: "muted", Text: h.Snippet})
			}
			t.Rows = append(t.Rows, row{Cells: []*cell{{Kind: "text", Text: cmp.Or(h.Name, untitled), Href: v.pageOf(h.ID)}, badge(kind), about}})
		}
		v.paginate(t, result)
	}
	return v.show("list", page{Title: "Search", Body: listing{Toolbar: &toolbar{Query: &query}, Table: t}})
}

// mentions reports whether the texts have each word of a query between them.
func mentions(query string, texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(all, word) })
}
