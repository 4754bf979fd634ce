package transfer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A directory holds, for each name, email or domain in a column of references,
// the records that it may mean. No index finds a name whatever its case, so the
// records are gone through once, before any transaction.
type directory map[string]*candidates

type candidates struct {
	id    string
	count int
	// byKey means that id matched by natural key, which no name can rival.
	byKey bool
	// impliedAt is the line for which a record of that name was made.
	impliedAt int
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

// loadDirectories finds what the file's references mean.
func (im *importer) loadDirectories(ctx context.Context, r *handler.Request) error {
	im.directories = map[*target]directory{}
	for _, t := range im.targets {
		if t.isReference() && slices.ContainsFunc(t.sources, func(s source) bool { return s.Filled > 0 }) {
			im.directories[t] = directory{}
		}
	}
	if len(im.directories) == 0 {
		return nil
	}
	for row, err := range im.table.Rows() {
		if err != nil {
			return err
		}
		for t, names := range im.directories {
			for _, s := range t.sources {
				if text := tidy(t.field, row.Cells[s.at].Text); text != "" && !ids.Valid(text) && len(text) <= maxReferenceBytes {
					names[entry(text)] = new(candidates)
				}
			}
		}
	}
	for t, names := range im.directories {
		if err := names.fill(ctx, r, t); err != nil {
			return err
		}
	}
	return nil
}

// maxReferenceBytes is past the longest name that a record can have.
const maxReferenceBytes = 2000

func (names directory) fill(ctx context.Context, r *handler.Request, t *target) error {
	if len(names) == 0 {
		return nil
	}
	if t.isAccount {
		return r.DB.Each(ctx, names.add, `SELECT a.id, a.username, '' FROM members m JOIN accounts a ON a.id = m.account_id WHERE m.workspace_id = :workspace`)
	}
	for _, k := range t.kinds {
		if err := r.Permit(k.Op("get")); err != nil && len(t.kinds) == 1 {
			return err
		} else if err != nil {
			continue
		}
		from, args, err := k.Where(ctx, r.DB, record.Selection{})
		if err != nil {
			return err
		}
		key := `''`
		if k.Key != "" {
			key = `COALESCE(` + k.Key + `, '')`
		}
		if err := r.DB.Each(ctx, names.add, `SELECT id, `+k.Fields[0].Name+`, `+key+from, args...); err != nil {
			return err
		}
	}
	return nil
}

func (names directory) add(row db.Scanner) error {
	var id, name, key string
	if err := row.Scan(&id, &name, &key); err != nil {
		return err
	}
	if c := names[plain(key)]; c != nil {
		*c = candidates{id: id, count: 1, byKey: true}
	}
	if c := names[entry(name)]; c != nil && !c.byKey {
		c.id, c.count = id, c.count+1
	}
	return nil
}

// relyOnReferences checks together the records that rows are known to name.
func (c *chunk) relyOnReferences(ctx context.Context, rows []tabular.Row) error {
	named := map[*record.Kind][]string{}
	for t, names := range c.directories {
		for _, s := range t.sources {
			for _, row := range rows {
				if found := names[entry(tidy(t.field, row.Cells[s.at].Text))]; found != nil && found.count == 1 && !t.isAccount {
					k := c.engine.KindOf(found.id)
					named[k] = append(named[k], found.id)
				}
			}
		}
	}
	for k, ids := range named {
		if err := c.writer.RelyOn(ctx, k, ids); err != nil {
			return err
		}
	}
	return nil
}

// resolve replaces the draft's references by ids, and returns those for which a
// record has to be made first.
func (c *chunk) resolve(ctx context.Context, d *draft) (implied []*target, err error) {
	for _, t := range c.targets {
		text := d.text(t.path)
		if !t.isReference() || text == "" {
			continue
		}
		id, found := "", c.directories[t][entry(text)]
		switch {
		case ids.Valid(text):
			if id, err = c.localID(ctx, text); id == "" {
				id = text
			}
		case found != nil && found.count == 1:
			id = found.id
		case found != nil && found.count > 1:
			c.refuse(d, t.path, d.origins[t.path][0], fmt.Sprintf("is the name of %d records; give an id, email or domain instead", found.count))
		case c.implied[found] != "":
			id = c.implied[found]
		case found != nil && len(t.kinds) == 1 && c.profiles[t.kinds[0].Name].Implied && c.tx.May(t.kinds[0].Op("create")):
			var r *record.Record
			if r, err = c.recall(ctx, t.kinds[0], nameDigest(t.kinds[0], text)); r != nil {
				id, c.implied[found] = r.ID(), r.ID()
			} else {
				implied = append(implied, t)
			}
		default:
			c.refuse(d, t.path, d.origins[t.path][0], "must be the id, name, email or domain of something that is in this workspace already")
		}
		if err != nil {
			return nil, err
		}
		if id != "" {
			d.values[t.path] = id
		}
	}
	return implied, nil
}

// localID returns the record that was imported from one with the id, if that one
// is not here itself.
func (c *chunk) localID(ctx context.Context, id string) (string, error) {
	k := c.engine.KindOf(id)
	if k == nil {
		return "", nil
	}
	r, err := c.recall(ctx, k, digestOf(k, "id", id))
	if r == nil {
		return "", err
	}
	if itself, err := c.live(ctx, k, id); itself != nil || err != nil {
		return "", err
	}
	return r.ID(), nil
}

// imply makes the record that a reference names.
func (c *chunk) imply(ctx context.Context, d *draft, t *target) error {
	k, name := t.kinds[0], d.text(t.path)
	known, writer := c.directories[t][entry(name)], k.In(c.tx)
	args := schema.Args{k.Fields[0].Name: schema.Marshal(name)}
	if host := record.Host(name); host != "" && c.isDomain(d, t) {
		if r, err := writer.Match(ctx, host); r != nil {
			d.values[t.path] = r.ID()
			return nil
		} else if err != nil {
			return err
		}
		args = schema.Args{k.Fields[0].Name: schema.Marshal(host), k.Key: schema.Marshal(host)}
	}
	r, _, err := writer.Put(ctx, args)
	if err != nil {
		return err
	}
	d.values[t.path], c.implied[known] = r.ID(), r.ID()
	if cmp.Or(known.impliedAt, d.row.Line) == d.row.Line { // a dry run makes it again in each chunk
		known.impliedAt = d.row.Line
		c.reached.Implied++
	}
	return c.remember(ctx, nameDigest(k, name), r)
}

// isDomain reports whether a reference is surely a web address. J.Crew is a name.
func (p *plan) isDomain(d *draft, t *target) bool {
	text, heading := d.text(t.path), p.table.Columns[d.origins[t.path][0]].Heading
	return entry(text) != plain(text) || strings.Contains(fold(heading), "domain")
}
