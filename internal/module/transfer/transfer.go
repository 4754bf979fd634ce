// Package transfer imports and exports records of every kind. It works from a
// kind's declared fields; what else is particular to a kind is its [Profile].
package transfer

import (
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Profile says how other programs write a kind. A kind whose columns are named
// after its fields needs none.
//
// Headings match whatever their case, accents, spacing and punctuation.
type Profile struct {
	// Headings lists for each field or name part what else its column may be
	// called, best first. A field's own name comes first unless it is listed.
	Headings map[string][]string
	// Alternatives are sets of columns, each from heading to field, of which a
	// row uses only the first that it fills: a work address, or else a home one.
	Alternatives []map[string]string
	// NameParts are joined to make a record's name.
	NameParts []string
	// NameFrom lists the fields that name a new record whose row has no name.
	NameFrom []string
	// Overflow gives the list that takes a field's further values.
	Overflow map[string]string
	// Noise lists items that programs add to every list, and that mean nothing.
	Noise []string
	// Called lists what other programs call one record, which they may put before
	// any heading: "Deal - Title".
	Called []string
	// Overrides are columns that outrank a field's own where they hold one of some values.
	Overrides []Override
	// HTML lists the headings of columns whose text is HTML.
	HTML []string
	// Implied means that a reference to a name that no record has makes one.
	Implied bool
}

// An Override is a column such as a deal's Status, which says Won while its stage
// stays as it last was.
type Override struct {
	Heading, Path string
	Values        []string
}

// Profiles holds those of the built-in kinds, by their names.
type Profiles map[string]Profile

// Operations returns import and export for each of the engine's kinds.
func (p Profiles) Operations(e *record.Engine, signer *auth.Service) []*op.Operation {
	all := []*op.Operation{exportURLOp(signer)}
	for _, k := range e.Kinds() {
		all = append(all, p.For(k)...)
	}
	return all
}

// For returns a kind's import and export.
func (p Profiles) For(k *record.Kind) []*op.Operation {
	return []*op.Operation{importOp(k, p), exportOp(k)}
}

func (p Profiles) of(k *record.Kind) Profile {
	if profile, ok := p[k.Name]; ok && !k.Own() {
		return profile
	}
	return Profile{Headings: map[string][]string{k.Title: list("Subject|Title|Name|Summary|" + k.Noun + " Name")}}
}
