package record

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// maxShownDuplicates is how many records of one group are returned.
const maxShownDuplicates = 10

type duplicatesInput struct {
	ID string `json:"id" is:"max=100" doc:"Only the groups that this record is in."`
	handler.Paging
}

// Duplicates are records that seem to be the same thing.
type Duplicates struct {
	Name    string            `json:"name" doc:"What the oldest of them is called."`
	Reasons []string          `json:"reasons" is:"enum=domain|email|name|phone" doc:"What the records share."`
	Count   int               `json:"count" doc:"How many they are."`
	IDs     []string          `json:"ids" doc:"The ids of the oldest ten."`
	Records []json.RawMessage `json:"records" doc:"Those records."`
}

func (k *Kind) duplicatesOp() *op.Operation {
	spec := k.spec("duplicates", http.MethodGet, "/duplicates", "Find groups of "+k.Name+" that seem to be the same.", fault.ResourceNotFound)
	spec.Description = "Names, addresses and numbers are compared whatever their spelling. " + k.Op("merge") + " joins two."
	spec.Example = `{"limit":20}`
	records := schema.For[Duplicates]().Lookup("records").Clone()
	records.Items = k.Output
	group := schema.For[Duplicates]().Replacing(records)
	group.Title = k.Output.Title + group.Title
	return handler.Query(spec, k.duplicates).Reshape(nil, &schema.Field{Type: schema.Array, Items: group})
}

// digest stands for a text in eight bytes, alike in every process.
func digest(s string) uint64 {
	sum := sha256.Sum256([]byte(s))
	return binary.LittleEndian.Uint64(sum[:])
}

// traits returns the reason behind each of the record's traits, by its digest.
func (r *Record) traits() (traits map[uint64]string) {
	for _, c := range r.Kind.fields() {
		if c.alike == "" || r.values[c.at] == nil {
			continue
		}
		if traits == nil {
			traits = map[uint64]string{}
		}
		like := likenesses[c.alike]
		for _, value := range r.texts(c) {
			if trait := like.trait(value); trait != "" {
				traits[digest(like.reason+":"+trait)] = like.reason
			}
		}
	}
	return traits
}

// suspects returns the records that may share a trait with the one with an id, or
// all if that is "". The search index knows their traits, once it is up to date.
func (k *Kind) suspects(ctx context.Context, r *handler.Request, id string) (s Selection, traits map[uint64]string, err error) {
	if s.Sort = "id"; id == "" {
		return s, nil, nil
	}
	subject, err := k.Get(ctx, r.DB, id)
	if err != nil {
		return s, nil, err
	}
	traits = map[uint64]string{}
	maps.Copy(traits, subject.traits())
	var stale bool
	err = r.DB.Row(ctx, `SELECT EXISTS (SELECT 1 FROM rewrites WHERE workspace_id = :workspace)`).Scan(&stale)
	if !stale {
		s.matching = new(search.Tagged(slices.Collect(maps.Keys(traits))))
	}
	return s, traits, err
}

// duplicates reads the records twice: for the traits that records share, holding
// only digests, and then for the members of one page of groups.
func (k *Kind) duplicates(ctx context.Context, r *handler.Request, in duplicatesInput) (page op.Page[Duplicates], err error) {
	if err := r.Permit(k.Op("get")); err != nil {
		return page, err
	}
	k = k.For(r)
	listName, first := k.Op("duplicates"), uint64(0)
	if in.Cursor != "" {
		c, err := op.ParseCursor(in.Cursor, listName)
		if err != nil {
			return page, err
		}
		if first, err = strconv.ParseUint(c.ID, 36, 64); err != nil {
			return page, op.DamagedCursor()
		}
	}
	suspects, traits, err := k.suspects(ctx, r, in.ID)
	if err != nil {
		return page, err
	}
	groups, err := k.sharedTraits(ctx, r, suspects, traits)
	if err != nil {
		return page, err
	}
	names := slices.Sorted(maps.Keys(groups))
	start, _ := slices.BinarySearch(names, first)
	if names = names[start:]; len(names) > in.Limit {
		names, page.NextCursor = names[:in.Limit], op.Cursor{List: listName, ID: strconv.FormatUint(names[in.Limit], 36)}.String()
	}
	wanted := make([][]uint64, len(names))
	for i, name := range names {
		wanted[i] = groups[name]
	}
	page.Items, err = k.gather(ctx, r, suspects, wanted)
	return page, err
}

// sharedTraits returns the traits of each group of records that share any, or
// any of only if that is not nil. A group is named by the sum of its members'
// digests, so a pair that shares both a name and a phone is one group.
func (k *Kind) sharedTraits(ctx context.Context, r *handler.Request, suspects Selection, only map[uint64]string) (map[uint64][]uint64, error) {
	type holding struct{ trait, member uint64 }
	var all []holding
	err := k.Walk(ctx, r, suspects, func(r *Record) error {
		for trait := range r.traits() {
			if only == nil || only[trait] != "" {
				all = append(all, holding{trait, digest(r.ID())})
			}
		}
		return nil
	})
	slices.SortFunc(all, func(a, b holding) int { return cmp.Compare(a.trait, b.trait) })
	groups := map[uint64][]uint64{}
	for len(all) > 0 {
		var size int
		var name uint64
		for ; size < len(all) && all[size].trait == all[0].trait; size++ {
			name += all[size].member
		}
		if size > 1 {
			groups[name] = append(groups[name], all[0].trait)
		}
		all = all[size:]
	}
	return groups, err
}

// gather returns the records of the groups that have the given traits.
func (k *Kind) gather(ctx context.Context, r *handler.Request, suspects Selection, wanted [][]uint64) ([]Duplicates, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	places := map[uint64]int{}
	for i, traits := range wanted {
		places[traits[0]] = i // its other traits have the same members
	}
	groups := make([]Duplicates, len(wanted))
	err := k.Walk(ctx, r, suspects, func(r *Record) error {
		traits := r.traits()
		for trait := range traits {
			i, ok := places[trait]
			if !ok {
				continue
			}
			g := &groups[i]
			if g.Count++; g.Count <= maxShownDuplicates {
				g.Name, g.IDs, g.Records = cmp.Or(g.Name, r.Name()), append(g.IDs, r.ID()), append(g.Records, r.JSON())
			}
			for _, shared := range wanted[i] {
				if reason := traits[shared]; reason != "" && !slices.Contains(g.Reasons, reason) {
					g.Reasons = append(g.Reasons, reason)
					slices.Sort(g.Reasons)
				}
			}
		}
		return nil
	})
	return slices.DeleteFunc(groups, func(g Duplicates) bool { return g.Count < 2 }), err // some were merged meanwhile
}
