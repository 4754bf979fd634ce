package transfer

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// A mention is one name, key or id in a cell of references.
type mention struct {
	source
	text string
	// first means that it leads its cell.
	first bool
}

// withEmail matches a contact as HubSpot names one: Ana Ruiz (ana@example.com).
var withEmail = regexp.MustCompile(`^.*\((\S+@\S+)\)$`)

func (p *plan) mentions(t *target, s source, cell tabular.Cell) (found []mention) {
	items := []string{cell.Text}
	if s.holdsIDs || t.isAccount && t.isList() {
		items = splitItems(cell, ";", ",")
	} else if s.holdsMany {
		items = splitItems(cell, ";")
	}
	for _, item := range items {
		if text := tidy(t.item(), p.replace(t, item)); text != "" {
			if strings.HasSuffix(text, ")") {
				text = withEmail.ReplaceAllString(text, "$1")
			}
			found = append(found, mention{s, text, found == nil})
		}
	}
	return found
}

func (p *plan) takeMentions(d *draft, t *target, s source, cell tabular.Cell) {
	for _, m := range p.mentions(t, s, cell) {
		if d.mentions == nil {
			d.mentions = map[*target][]mention{}
		}
		if d.mentions[t] = append(d.mentions[t], m); t.isList() {
			have, _ := d.values[t.path].([]string)
			d.values[t.path], d.origins[t.path] = append(have, m.text), append(d.origins[t.path], s.at)
		} else if d.values[t.path] == nil {
			d.set(t.path, m.text, s.at)
		}
	}
}

// known returns what the mention may mean, or nil if it is an id or too long for a name.
func (m mention) known() *candidates { return m.directory.names[entry(m.text)] }

// foreignID matches what is surely no name: a number, or an id of Salesforce's.
var foreignID = regexp.MustCompile(`^(\PL*|00[0-9A-Za-z]{13}([0-9A-Za-z]{3})?)$`)

func (m mention) isID() bool { return m.holdsIDs || ids.Valid(m.text) || foreignID.MatchString(m.text) }

// prefetch asks at once what rows would otherwise ask one by one: whether the records that they
// are known to name are live, and whether they, or the names that seem new, have been imported before.
func (c *chunk) prefetch(ctx context.Context, drafts []*draft) error {
	named, digests := map[*record.Kind][]string{}, []string(nil)
	for _, d := range drafts {
		if d.digest != "" {
			digests = append(digests, d.digest)
		}
		for t, mentions := range d.mentions {
			for _, m := range mentions {
				if found := m.known(); found != nil && found.count == 1 && !t.isAccount {
					k := c.kind.Engine().KindOf(found.id)
					named[k] = append(named[k], found.id)
				} else if c.mayImply(m) {
					digests = append(digests, nameDigest(m.directory.kinds[0], m.text))
				}
			}
		}
	}
	for k, ids := range named {
		if err := c.writer.RelyOn(ctx, k, ids); err != nil {
			return err
		}
	}
	return c.findUnknown(ctx, digests)
}

// lookUp returns the id of what a mention means, or "".
func (c *chunk) lookUp(ctx context.Context, m mention) (string, error) {
	switch found := m.known(); {
	case ids.Valid(m.text):
		id, err := c.localID(ctx, m.text)
		return cmp.Or(id, m.text), err
	case found == nil || found.count > 1:
		return "", nil
	case found.count == 1:
		return found.id, nil
	case c.implied[found] == "" && c.mayImply(m):
		r, err := c.recall(ctx, m.directory.kinds[0], nameDigest(m.directory.kinds[0], m.text))
		if r == nil {
			return "", err
		}
		c.implied[found] = r.ID()
	}
	return c.implied[m.known()], nil
}

// mayImply reports whether a record can be made for a mention that names none.
func (c *chunk) mayImply(m mention) bool {
	kinds := m.directory.kinds
	return len(kinds) == 1 && c.profiles[kinds[0].Name].Implied && !m.isID() && m.known() != nil && m.known().count == 0 && c.tx.May(kinds[0].Op("create"))
}

// resolve replaces the draft's references by ids, and returns those for which a
// record has to be made first.
func (c *chunk) resolve(ctx context.Context, d *draft) (implied []*target, err error) {
	for _, t := range c.targets {
		mentions := d.mentions[t]
		if mentions == nil {
			continue
		}
		found := make([]string, len(mentions))
		for i, m := range mentions {
			if found[i], err = c.lookUp(ctx, m); err != nil {
				return nil, err
			}
		}
		best := slices.IndexFunc(mentions, func(m mention) bool { return m.first && found[slices.IndexFunc(mentions, m.is)] != "" })
		switch {
		case t.isList():
			c.resolveList(d, t, found)
		case best >= 0:
			d.set(t.path, found[best], mentions[best].at)
			d.noteOtherLinks(mentions, found, found[best])
			if t.carried && t.isAccount && !slices.ContainsFunc(c.members, func(m record.Colleague) bool { return m.ID == found[best] }) {
				delete(d.values, t.path) // the id of someone in the workspace that it was exported from
			}
		case slices.ContainsFunc(mentions, c.mayImply):
			implied = append(implied, t)
		default:
			c.unresolved(d, t, mentions[0])
		}
	}
	return implied, nil
}

func (m mention) is(other mention) bool { return m.at == other.at && m.text == other.text }

func (c *chunk) resolveList(d *draft, t *target, found []string) {
	var all []string
	for i, id := range found {
		if id == "" {
			c.unresolved(d, t, d.mentions[t][i])
		} else if !slices.Contains(all, id) {
			all = append(all, id)
		}
	}
	d.values[t.path] = all
}

// noteOtherLinks counts as unused each column that names more than the one record that a field holds.
func (d *draft) noteOtherLinks(mentions []mention, found []string, kept string) {
	for i, m := range mentions {
		if (found[i] != kept && (found[i] != "" || !m.first)) && !slices.Contains(d.unused, m.at) {
			d.unused = append(d.unused, m.at)
		}
	}
}

// unresolved refuses a row for a reference that means nothing, or several things. An
// owner who is no member is only left out, unless the column was chosen for the field.
func (c *chunk) unresolved(d *draft, t *target, m mention) {
	switch found := m.known(); {
	case found != nil && found.count > 1:
		c.refuse(d, t.path, m.at, fmt.Sprintf("is the name of %d records; give an id, an external_id or another unique value instead", found.count))
	case t.isAccount && (t.carried || m.rank >= 0 && !slices.Contains(t.names, fold(m.Heading))):
		delete(d.values, t.path)
		d.dropped = append(d.dropped, Dropped{Column: m.Name, Reason: fmt.Sprintf("'%s' is not a member of this workspace.", tabular.Excerpt(m.text))})
	case t.isAccount:
		c.refuse(d, t.path, m.at, "must be the id, username or name of a member of this workspace")
		d.problems[len(d.problems)-1].AllowedValues = c.usernames()
	case m.isID():
		c.refuse(d, t.path, m.at, "is not the id or the external_id of anything in this workspace; import what it names first")
	default:
		c.refuse(d, t.path, m.at, "must be the id, name, email or domain of something that is in this workspace already")
	}
}

func (p *plan) usernames() (names []string) {
	for _, m := range p.members {
		names = append(names, m.Username)
	}
	return names
}

// localID returns the record that was imported from one with the id, if that one
// is not here itself.
func (c *chunk) localID(ctx context.Context, id string) (string, error) {
	k := c.kind.Engine().KindOf(id)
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

// toImply returns the mention that gives its name to the record made for a target.
func (c *chunk) toImply(d *draft, t *target) mention {
	return d.mentions[t][slices.IndexFunc(d.mentions[t], c.mayImply)]
}

// imply makes the record that a reference names. A foreign id beside the name
// becomes its own, so that importing that record later fills it in.
func (c *chunk) imply(ctx context.Context, d *draft, t *target) error {
	m := c.toImply(d, t)
	k, known := m.directory.kinds[0], m.known()
	writer, args := k.In(c.tx), schema.Args{k.Title: schema.Marshal(m.text)}
	// J.Crew is a name, unless the column says otherwise.
	if host := record.Host(m.text); host != "" && (entry(m.text) != plain(m.text) || strings.Contains(fold(m.Heading), "domain")) {
		if r, err := writer.Match(ctx, k.Key, host); r != nil {
			d.values[t.path] = r.ID()
			return nil
		} else if err != nil {
			return err
		}
		args = schema.Args{k.Title: schema.Marshal(host), k.Key: schema.Marshal(host)}
	}
	if id := d.mentions[t][0]; id.holdsIDs && len(id.text) < 100 {
		args[externalID] = schema.Marshal(id.text)
	}
	r, _, err := writer.Put(ctx, args)
	if err != nil {
		return err
	}
	c.writer.RelyOnMade(r)
	d.values[t.path], c.implied[known] = r.ID(), r.ID()
	if cmp.Or(known.impliedAt, d.row.Line) == d.row.Line { // a dry run makes it again in each chunk
		known.impliedAt = d.row.Line
		c.reached.Implied++
	}
	return c.remember(ctx, nameDigest(k, m.text), r)
}
