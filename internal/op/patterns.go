package op

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// Patterns narrow what may be called, by operation id: image.*, *.delete.
type Patterns struct {
	Allow []string `json:"allow,omitempty" is:"max=100,itemmax=100" doc:"Permit only operations whose id matches one of these patterns, such as image.*."`
	Deny  []string `json:"deny,omitempty" is:"max=100,itemmax=100" doc:"Refuse operations whose id matches one of these patterns, such as *.delete. Deny wins."`
}

// Empty reports whether the patterns narrow nothing.
func (p Patterns) Empty() bool { return len(p.Allow)+len(p.Deny) == 0 }

// Allows reports whether the patterns let the operation through.
func (p Patterns) Allows(id string) bool {
	matches := func(pattern string) bool { return Matches(pattern, id) }
	return !slices.ContainsFunc(p.Deny, matches) && (len(p.Allow) == 0 || slices.ContainsFunc(p.Allow, matches))
}

// Permit says why the patterns refuse an operation, or returns nil.
func (p Patterns) Permit(o *Operation) error {
	switch {
	case !p.Allows(o.ID):
		return fault.Newf(fault.PermissionDenied, "An allow or deny pattern refuses %s.", o.ID)
	case o.Shows != "" && !p.Allows(o.Shows):
		return fault.Newf(fault.PermissionDenied, "An allow or deny pattern refuses %s, whose data %s shows.", o.Shows, o.ID)
	}
	return nil
}

// Matches reports whether an operation's id matches a pattern, in which *
// stands for any text. A malformed pattern matches nothing.
func Matches(pattern, id string) bool {
	ok, err := path.Match(pattern, id)
	return ok && err == nil
}

var patternForm = regexp.MustCompile(`^[a-z0-9_.*]+$`)

// Check refuses a pattern that matches no operation: a misspelt deny
// pattern would otherwise deny nothing, and say nothing.
func (p Patterns) Check(catalog *Catalog) (problems []fault.FieldError) {
	var ids []string
	for _, o := range catalog.All() {
		ids = append(ids, o.ID, o.Group()+".*")
	}
	for name, patterns := range map[string][]string{"allow": p.Allow, "deny": p.Deny} {
		for i, pattern := range patterns {
			if patternForm.MatchString(pattern) && slices.ContainsFunc(ids, func(id string) bool { return Matches(pattern, id) }) {
				continue
			}
			problem := fault.Field(fmt.Sprintf("%s[%d]", name, i), "must match the id of an operation, as image.* and *.delete do")
			problem.Suggestion = schema.Nearest(pattern, ids)
			problems = append(problems, problem)
		}
	}
	return problems
}
