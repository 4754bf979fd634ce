package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A table is the items of a list.
type table struct {
	Columns []column
	Rows    []row
	// Bulk, if set, lets rows be selected.
	Bulk  *bulk
	Empty empty
	// Total describes the whole list. First and Next lead to other pages of it.
	Total, First, Next string
}

// Acts reports whether any row has actions.
func (t *table) Acts() bool {
	return slices.ContainsFunc(t.Rows, func(r row) bool { return len(r.Actions) > 0 })
}

type column struct {
	Text   string
	Number bool
	// Href sorts by the column, and Sort is how it is sorted now, as ARIA says it.
	Href, Sort string
	field      *schema.Field
}

type row struct {
	ID      string
	Cells   []*cell
	Actions []link
	// columns are those of its table.
	columns []column
}

// set replaces the cell of a field, if the table has a column for it.
func (r *row) set(name string, c *cell) {
	if i := slices.IndexFunc(r.columns, func(c column) bool { return c.field.Name == name }); i >= 0 {
		r.Cells[i] = c
	}
}

// An empty is what stands in for a list with nothing in it.
type empty struct {
	Icon, Title, Text string
	Action            *link
}

const mostColumns = 6

// isTelling reports whether a field is short, and says something of its own item.
func isTelling(f *schema.Field) bool {
	return !slices.Contains([]string{"id", "currency", "created_at", "updated_at", "external_id"}, f.Name) &&
		(f.Name != "version" || f.Type != schema.Integer) &&
		f.Format != schema.Text && f.Type != schema.Object && (f.Items == nil || f.Items.Type != schema.Object)
}

func anyHas(items []object, name string) bool {
	return slices.ContainsFunc(items, func(item object) bool { return item.has(name) })
}

// itemFields returns the fields of the items that an operation lists.
func (v *visit) itemFields(o *op.Operation) []*schema.Field {
	g := v.groups.named(o.Group())
	if o == g.list && g.isKind() {
		return v.recordFields(g)
	}
	return o.Output.Items.Fields
}

// usualColumns picks the item's name, the first short fields that have values, and
// when it was made.
func (v *visit) usualColumns(o *op.Operation, items []object) (names []string) {
	for _, chosen := range hooks(v, o, func(a area) map[string][]string { return a.columns }) {
		names = slices.Clone(chosen)
	}
	if names == nil {
		names = []string{titleMember(o.Output.Items)}
		if g := v.groups.named(o.Group()); o == g.list {
			names[0] = v.titleField(g)
		}
		for _, f := range v.itemFields(o) {
			if f.Name != names[0] && isTelling(f) && len(names) < mostColumns && anyHas(items, f.Name) {
				names = append(names, f.Name)
			}
		}
		names = append(names, "created_at")
	}
	title := names[0]
	return slices.DeleteFunc(names, func(name string) bool { return name != title && !anyHas(items, name) })
}

// tableWith presents objects with a column for each field.
func (v *visit) tableWith(fields []*schema.Field, items []object) *table {
	t := &table{}
	for _, f := range fields {
		number := !strings.HasSuffix(f.Name, "status") && (f.Type == schema.Integer || f.Type == schema.Number)
		t.Columns = append(t.Columns, column{Text: control.FieldLabel(f), Number: number, field: f})
	}
	for _, item := range items {
		r := row{ID: item.text("id"), columns: t.Columns}
		for _, f := range fields {
			r.Cells = append(r.Cells, fold(v.cellOf(f, item)))
		}
		t.Rows = append(t.Rows, r)
	}
	return t
}

// tableOf presents the items that an operation listed, in the columns named or else
// the usual ones. The first column leads to each item's page.
func (v *visit) tableOf(o *op.Operation, items []object, columns ...string) *table {
	if columns == nil {
		columns = v.usualColumns(o, items)
	}
	var fields []*schema.Field
	g, all := v.groups.named(o.Group()), v.itemFields(o)
	for i, name := range columns {
		if f := fieldNamed(all, name); f != nil {
			fields = append(fields, f)
		} else if i == 0 {
			fields = append(fields, &schema.Field{Name: "name"})
		}
	}
	t := v.tableWith(fields, items)
	adjustments := hooks(v, o, func(a area) map[string]rowHook { return a.rows })
	for i, item := range items {
		r := &t.Rows[i]
		if to := v.pageOf(r.ID); to != "" {
			r.Cells[0] = cmp.Or(r.Cells[0], &cell{Kind: "muted", Text: untitled})
			r.Cells[0].Href, r.Cells[0].Phone = to, ""
		} else if o == g.list && g.get == nil {
			r.Actions = v.itemActions(g, item)
		}
		for _, adjust := range adjustments {
			adjust(v, r, item)
		}
	}
	return t
}

// fold puts away a list of objects, which would make its row many lines tall.
func fold(c *cell) *cell {
	switch {
	case c == nil:
	case c.Table != nil:
		c.Kind, c.Table = "number", nil
	case len(c.Items) > 0 && c.Items[0].Facts != nil:
		c.Kind = "folded"
	}
	return c
}

// keep narrows a table to the first few columns that match.
func (t *table) keep(match func(column) bool, most int) {
	for i := 0; i < len(t.Columns); {
		if i < most && match(t.Columns[i]) {
			i++
			continue
		}
		t.Columns = slices.Delete(t.Columns, i, i+1)
		for r := range t.Rows {
			t.Rows[r].Cells = slices.Delete(t.Rows[r].Cells, i, i+1)
		}
	}
}

// sortable makes each heading that the operation can sort by a link that does so, or
// that reverses the order.
func (v *visit) sortable(o *op.Operation, t *table) {
	sorts, now := o.Input.Lookup("sort"), v.r.URL.Query().Get("sort")
	for i := range t.Columns {
		c := &t.Columns[i]
		next := v.sortKey(c.field)
		if sorts == nil || next == "" || sorts.Enum != nil && !slices.Contains(sorts.Enum, next) {
			continue
		}
		switch now {
		case next:
			c.Sort, next = "ascending", "-"+next
		case "-" + next:
			c.Sort = "descending"
		}
		c.Href = v.here("sort", next, "cursor", "")
	}
}

// sortKey returns what sorts a list by a column, or "" if nothing does.
func (v *visit) sortKey(f *schema.Field) string {
	if f.Type == schema.Array || f.Type == schema.Object {
		return ""
	}
	return f.Name
}

func (v *visit) paginate(t *table, result op.Result) {
	if result.Total != nil {
		t.Total = count(*result.Total) + " in all"
	}
	if result.NextCursor != "" {
		t.Next = v.here("cursor", result.NextCursor)
	}
	if v.r.URL.Query().Has("cursor") {
		t.First = v.here("cursor", "")
	}
}
