package transfer

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A directory holds what each name, key or foreign id in a column of references may
// mean. No index finds a name whatever its case, so the records are gone through once,
// before any transaction.
type directory struct {
	// kinds are those that the column can name. It names members if there are none.
	kinds []*record.Kind
	names map[string]*candidates
}

// newDirectory returns that of a column with some words in its heading, which may
// say which of a target's kinds it names.
func newDirectory(t *target, heading []string) *directory {
	named := slices.DeleteFunc(slices.Clone(t.kinds), func(k *record.Kind) bool { return !slices.Contains(heading, k.Noun) })
	if len(named) != 1 {
		named = t.kinds
	}
	return &directory{kinds: named, names: map[string]*candidates{}}
}

// A closeness is how surely a text means a record. The closest counts.
type closeness int

const (
	byName closeness = iota + 1
	byKey
	byExternalID
)

// candidates are the records that one text may mean.
type candidates struct {
	id    string
	count int
	by    closeness
	// impliedAt is the line for which a record of that name was made.
	impliedAt int
}

func (d *directory) add(text, id string, by closeness) {
	if c := d.names[entry(text)]; c != nil && by > c.by {
		*c = candidates{id: id, count: 1, by: by}
	} else if c != nil && by == c.by && id != c.id {
		c.count++
	}
}

func plain(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

// entry is the directory's spelling of a reference. A web address means its host.
func entry(text string) string {
	if strings.Contains(text, "://") || strings.HasPrefix(text, "www.") {
		if host := record.Host(text); host != "" {
			return host
		}
	}
	return plain(text)
}

// maxReferenceBytes is past the longest name that a record can have.
const maxReferenceBytes = 2000

// references returns the columns of references that have values, with their targets.
func (p *plan) references() iter.Seq2[*target, source] {
	return func(yield func(*target, source) bool) {
		for _, t := range p.targets {
			for _, s := range t.sources {
				if s.directory != nil && s.Filled > 0 && !yield(t, s) {
					return
				}
			}
		}
	}
}

// loadDirectories finds what the file's references mean.
func (p *plan) loadDirectories(ctx context.Context, r *handler.Request) error {
	wanting := map[*record.Kind][]source{} // nil stands for the members
	var err error
	for t, s := range p.references() {
		if t.isAccount && p.members == nil {
			if p.members, err = record.AllMembers(ctx, r.DB); err != nil {
				return err
			}
		}
		if t.isAccount {
			wanting[nil] = append(wanting[nil], s)
		}
		for _, k := range s.directory.kinds {
			wanting[k] = append(wanting[k], s)
		}
	}
	if len(wanting) == 0 {
		return nil
	}
	for row, err := range p.table.Rows() {
		if err != nil {
			return err
		}
		for t, s := range p.references() {
			for _, m := range p.mentions(t, s, row.Cells[s.at]) {
				if !ids.Valid(m.text) && len(m.text) <= maxReferenceBytes {
					s.directory.names[entry(m.text)] = new(candidates)
				}
			}
		}
	}
	for k, sources := range wanting {
		if sources = slices.DeleteFunc(sources, func(s source) bool { return len(s.directory.names) == 0 }); len(sources) == 0 {
			continue
		}
		if k == nil {
			p.addMembers(r.Caller.AccountID, sources)
		} else if err = r.Permit(k.Op("get")); err == nil {
			err = addRecords(ctx, r, k, sources)
		} else if !slices.ContainsFunc(sources, func(s source) bool { return len(s.directory.kinds) == 1 }) {
			err = nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addMembers knows a member by its username, its display name, or a name or an
// email that spells its username: Maria Lopez and maria.lopez@example.com.
func (p *plan) addMembers(caller string, sources []source) {
	spelled := map[string][]string{}
	for _, m := range p.members {
		spelled[fold(m.Username)] = append(spelled[fold(m.Username)], m.ID)
		spelled[fold(m.DisplayName)] = append(spelled[fold(m.DisplayName)], m.ID)
	}
	for _, s := range sources {
		for name := range s.directory.names {
			local, _, _ := strings.Cut(name, "@")
			for _, id := range spelled[cmp.Or(fold(local), "-")] {
				s.directory.add(name, id, byName)
			}
		}
		for _, m := range p.members {
			s.directory.add(m.Username, m.ID, byKey)
		}
		s.directory.add("me", caller, byExternalID)
	}
}

func addRecords(ctx context.Context, r *handler.Request, k *record.Kind, sources []source) error {
	from, args, err := k.Where(ctx, r, record.Selection{})
	if err != nil {
		return err
	}
	paths, columns := append(k.Keys(), k.Title), "id"
	texts, targets := make([]string, len(paths)), []any{new(string)}
	for i, path := range paths {
		columns, targets = columns+", "+k.SQL(r.DB.Dialect(), path), append(targets, db.Null(&texts[i]))
	}
	return r.DB.Each(ctx, func(row db.Scanner) error {
		err := row.Scan(targets...)
		for i, text := range texts {
			by := byKey
			if i == 0 {
				by = byExternalID
			} else if i == len(texts)-1 {
				by = byName
			}
			for _, s := range sources {
				if text != "" && (by == byExternalID || !s.holdsIDs) {
					s.directory.add(text, *targets[0].(*string), by)
				}
			}
		}
		return err
	}, `SELECT `+columns+from, args...)
}
