package transfer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// skipColumn, in a mapping, leaves a column out.
const skipColumn = "skip"

// A plan says which column of a table fills what. It is settled before any row
// is written, and reads no database.
type plan struct {
	kind    *record.Kind
	profile Profile
	table   *tabular.Table
	targets []*target
	stamps  stamps
	// keys are the paths of the kind's unique fields.
	keys []string
	zone *time.Location
	// currency is that of amounts which name none.
	currency string
	// values holds what the caller has put in the place of cells, by [valueKey].
	values map[string]string
	// members are the workspace's, if a column names any.
	members []record.Colleague
}

// A source is a column that fills a target.
type source struct {
	*tabular.Column
	at int
	// rank orders a target's sources. Those that the caller mapped have -1.
	rank int
	// alternative is 1 more than its place in [Profile.Alternatives], or 0.
	alternative int
	// unit is the currency that the heading names: Amount (EUR).
	unit string
	// only, if not nil, are the values that count; see [Override].
	only []string
	// A column of references may hold ids only, and several in a cell. Directory has what they mean.
	holdsIDs, holdsMany bool
	directory           *directory
	isHTML              bool
}

func (p *plan) target(path string) *target {
	for _, t := range p.targets {
		if t.path == path {
			return t
		}
	}
	return nil
}

// assign gives each target its columns: those of the mapping, or else those
// whose headings it knows. Also holds further targets of some columns.
func (p *plan) assign(mapping map[string]string, also []NewField) error {
	given, err := p.resolve(mapping)
	if err != nil {
		return err
	}
	for at, column := range p.table.Columns {
		s := source{Column: column, at: at, rank: -1}
		t, isGiven := given[at]
		if !isGiven {
			t = p.recognise(&s)
		}
		if t != nil {
			p.feed(t, s)
		} else if !isGiven && (column.Name == versionStamp || column.Name == deletedStamp) {
			p.stamps[column.Name] = at
		}
		for _, added := range also {
			if other := p.target(added.Path); added.Column == column.Name && other != nil && other != t {
				p.feed(other, source{Column: column, at: at, rank: -1})
			}
		}
	}
	for _, t := range p.targets {
		slices.SortStableFunc(t.sources, func(a, b source) int { return a.rank - b.rank })
		if best := slices.IndexFunc(t.sources, func(s source) bool { return s.only == nil }); best >= 0 && !t.takesMany() {
			best := t.sources[best]
			t.sources = slices.DeleteFunc(t.sources, func(s source) bool {
				return s.at != best.at && s.rank >= 0 && (s.alternative == 0 || best.rank < 0)
			})
		}
	}
	return p.check()
}

// feed makes a column one of a target's, and reads from its heading how it is written.
func (p *plan) feed(t *target, s source) {
	words := search.Words(s.Heading)
	if t.isMoney() {
		_, s.unit = cutCurrency(s.Heading)
	}
	if t.isReference() {
		s.holdsIDs = idHeading.MatchString(s.Heading) && !slices.Contains(t.names, fold(s.Heading))
		s.holdsMany = t.isList() || s.holdsIDs || slices.Contains(words, "associated")
		s.directory = newDirectory(t, words)
	}
	s.isHTML = slices.Contains(foldAll(p.profile.HTML...), p.unprefixed(fold(s.Heading))) || slices.Contains(foldAll(p.profile.HTML...), fold(s.Heading))
	t.sources = append(t.sources, s)
}

var idHeading = regexp.MustCompile(`(?i:\bids?\b|_ids?$)|[a-z]Ids?$`)

// unprefixed returns a folded heading without what its program calls one record.
func (p *plan) unprefixed(heading string) string {
	for _, called := range foldAll(append(slices.Clip(p.profile.Called), p.kind.Noun)...) {
		if rest, ok := strings.CutPrefix(heading, called); ok && rest != "" {
			return strings.TrimPrefix(rest, called) // Deal - Deal created
		}
	}
	return heading
}

// resolve returns the target of each mapped column, or nil for one to skip.
func (p *plan) resolve(mapping map[string]string) (map[int]*target, error) {
	names, paths := p.table.Names(), []string{skipColumn}
	for _, t := range p.targets {
		paths = append(paths, t.path)
	}
	given := map[int]*target{}
	for _, name := range slices.Sorted(maps.Keys(mapping)) {
		at := slices.Index(names, name)
		if at < 0 {
			at = slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, tabular.Trim(name)) })
		}
		if at < 0 {
			return nil, fault.InvalidParam("mapping", "names the column '%s', but the file's columns are: %s", tabular.Excerpt(name), p.columnList())
		}
		path := mapping[name]
		if given[at] = cmp.Or(p.target(path), p.named(fold(path))); given[at] == nil && path != skipColumn {
			return nil, fault.InvalidParam("mapping", "maps '%s' to '%s', which must be one of: %s", names[at], tabular.Excerpt(path), strings.Join(paths, ", "))
		}
	}
	return given, nil
}

func (p *plan) named(folded string) *target {
	for _, t := range p.targets {
		if slices.Contains(t.names, folded) {
			return t
		}
	}
	return nil
}

// recognise returns the target that a column's heading means, and ranks it.
func (p *plan) recognise(s *source) *target {
	heading := fold(s.Heading)
	bare := p.unprefixed(heading)
	if bare == idField && heading != idField || heading == fold(hubSpotID) && p.hasAssociations() {
		return p.target(externalID)
	}
	if t := p.target(s.Heading); t != nil {
		s.rank = max(0, slices.Index(t.aliases, heading))
		return t
	} else if t := p.meaning(s, heading); t != nil {
		return t
	}
	for _, override := range p.profile.Overrides {
		if bare == fold(override.Heading) && bare != heading {
			s.only, s.rank = override.Values, -2
			return p.target(override.Path)
		}
	}
	if t := p.meaning(s, bare); t != nil && bare != heading {
		s.rank += 500
		return t
	}
	return nil
}

// hubSpotID heads a row's own id there, though it reads like the record that a note or a task is about.
const hubSpotID = "Record ID"

// hasAssociations reports whether the table names related records as HubSpot does.
func (p *plan) hasAssociations() bool {
	return slices.ContainsFunc(p.table.Names(), func(name string) bool { return strings.HasPrefix(fold(name), "associated") })
}

func (p *plan) meaning(s *source, heading string) *target {
	if t := p.named(heading); t != nil {
		s.rank = max(0, slices.Index(t.aliases, heading))
		return t
	}
	for i, alternative := range p.profile.Alternatives {
		for name, path := range alternative {
			if fold(name) == heading {
				s.alternative, s.rank = i+1, 1000+i
				return p.target(path)
			}
		}
	}
	unnumbered := strings.Join(strings.FieldsFunc(heading, func(r rune) bool { return r >= '0' && r <= '9' }), "")
	bare, _ := cutCurrency(s.Heading)
	for _, t := range p.targets {
		spelling := heading
		if t.isList() {
			spelling = unnumbered
		} else if t.isMoney() && bare != s.Heading {
			spelling = fold(bare)
		}
		if rank := slices.Index(t.aliases, spelling); rank >= 0 {
			s.rank = rank
			return t
		}
	}
	return nil
}

// check refuses a plan by which no row could be stored, or that would have to
// guess how a column is written.
func (p *plan) check() error {
	identifies := false
	for i, t := range p.targets {
		if len(t.sources) > 0 && (i == 0 || p.kind.Own() && t.field.Required || t.isPart || t.path == idField || slices.Contains(p.keys, t.path) || slices.Contains(p.profile.NameFrom, t.path)) {
			identifies = true
		}
		for _, s := range t.sources {
			if question := t.question(s); question != nil {
				return question
			}
		}
	}
	if name := p.targets[0].path; !identifies && len(p.table.Columns) > 0 {
		err := fault.InvalidParam("mapping", `must say which column holds each %s's %s, as in {"%s": "%[2]s"}; the file's columns are: %[4]s`,
			p.kind.Noun, name, tabular.Excerpt(p.table.Columns[0].Name), p.columnList())
		err.FieldErrors = []fault.FieldError{{Field: "mapping", Message: "No column has been found for " + name + ".", AllowedValues: p.table.Names()}}
		return err
	}
	return nil
}

func (t *target) question(s source) *fault.Error {
	switch {
	case t.carried: // a doubtful one is left out, with a warning
		return nil
	case t.isMoney():
		return s.AskAmounts()
	case t.field.Type == schema.Number || t.field.Type == schema.Integer:
		return s.AskNumbers()
	case t.field.Format == schema.Date || t.field.Format == schema.DateTime:
		return s.AskDates()
	default:
		return nil
	}
}

func (p *plan) columnList() string {
	names := p.table.Names()
	for i, name := range names {
		if names[i] = tabular.Excerpt(name); i == 100 {
			return strings.Join(names[:i], ", ") + ", …"
		}
	}
	return strings.Join(names, ", ")
}
