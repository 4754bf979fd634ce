package supervise

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A rule is one item of [op.Supervision.Approve]: patterns, and perhaps a condition.
type rule struct {
	text      string
	patterns  []string
	condition string

	compiled *expression.Expression
}

var conditionWord = regexp.MustCompile(`\s+if\b`)

func parseRule(text string) *rule {
	r, patterns := &rule{text: text}, text
	if at := conditionWord.FindStringIndex(text); at != nil {
		patterns, r.condition = text[:at[0]], text[at[1]:]+" " // never empty, so that a bare "if" is refused
	}
	r.patterns = strings.Fields(strings.ReplaceAll(patterns, ",", " "))
	return r
}

func (r *rule) names(ids ...string) bool {
	return slices.ContainsFunc(r.patterns, func(pattern string) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return op.Matches(pattern, id) })
	})
}

// holds reports whether the rule's condition is true of a change. Where that cannot
// be told, it is: a person is asked once too often rather than not at all.
func (r *rule) holds(request *handler.Request, c handler.Change) bool {
	if r.condition == "" || c.Before == nil && c.After == nil {
		return true
	}
	if r.compiled == nil {
		var err error
		if r.compiled, err = r.compile(request, "approve"); err != nil {
			return true
		}
	}
	states := schema.Args{}
	if c.Before != nil {
		states["before"] = c.Before
	}
	if c.After != nil {
		states["after"] = c.After
	}
	holds, err := r.compiled.Holds(states.JSON())
	return holds || err != nil
}

func (r *rule) compile(request *handler.Request, path string) (*expression.Expression, error) {
	state := r.state(request.Catalog)
	scope := expression.Fields{expression.Describe("before", state), expression.Describe("after", state)}
	return request.Env(scope).Condition(path, strings.TrimSpace(r.condition))
}

// state describes before and after if the rule is about one kind's records, so that
// a misspelt field is refused. Otherwise it is nil, and any name may be used.
func (r *rule) state(catalog *op.Catalog) *schema.Field {
	if len(r.patterns) != 1 {
		return nil
	}
	group, verb, _ := strings.Cut(r.patterns[0], ".")
	if !isKind(catalog, group) || !slices.Contains([]string{"*", "create", "update", "upsert", "delete", "restore", "purge", "merge", "import"}, verb) {
		return nil
	}
	return catalog.ByID(group + ".get").Output
}

// Check refuses a rule that could hold nothing back: a misspelt one would otherwise
// leave an agent unwatched, and say nothing.
func Check(r *handler.Request, s op.Supervision) (problems []fault.FieldError) {
	if len(s.Approve) == 0 {
		return nil
	}
	var writes []string
	for _, o := range r.Catalog.All() {
		if o.Kind != op.KindQuery && o.Access != op.Public && o.Access != op.Personal {
			writes = append(writes, o.ID)
		}
	}
	for i, text := range s.Approve {
		path, parsed := fmt.Sprintf("approve[%d]", i), parseRule(text)
		unknown := slices.IndexFunc(parsed.patterns, func(pattern string) bool { return !(&rule{patterns: []string{pattern}}).names(writes...) })
		if unknown >= 0 || len(parsed.patterns) == 0 {
			problem := fault.Field(path, "must match the id of a write or a tool, as *.delete does, and may go on with 'if' and a condition")
			if unknown >= 0 {
				if near := schema.Nearest(parsed.patterns[unknown], writes); near != "" {
					problem.Suggestion = strings.Replace(text, parsed.patterns[unknown], near, 1)
				}
			}
			problems = append(problems, problem)
		} else if parsed.condition != "" {
			problems = append(problems, parsed.checkCondition(r, path)...)
		}
	}
	return problems
}

func (r *rule) checkCondition(request *handler.Request, path string) []fault.FieldError {
	_, err := r.compile(request, path)
	if err == nil {
		return nil
	}
	problems := slices.Clone(fault.From(err).FieldErrors)
	if len(problems) == 0 {
		return []fault.FieldError{fault.Field(path, "must have a condition after 'if'")}
	}
	for i, problem := range problems {
		if problem.Suggestion != "" {
			problems[i].Suggestion = strings.Join(r.patterns, ",") + " if " + problem.Suggestion
		}
	}
	return problems
}

// Names reports whether any of a caller's rules is about one of the operations.
func Names(c *op.Caller, ids ...string) bool {
	return slices.ContainsFunc(rulesOf(c), func(r *rule) bool { return r.names(ids...) })
}

func rulesOf(c *op.Caller) (rules []*rule) {
	for _, o := range c.Oversight {
		for _, text := range o.Approve {
			rules = append(rules, parseRule(text))
		}
	}
	return rules
}

// overLimit returns the lowest approve_over of a caller that a number of records passes.
func overLimit(c *op.Caller, records int) (limit int, over bool) {
	for _, o := range c.Oversight {
		if o.ApproveOver != nil && records > *o.ApproveOver && (!over || *o.ApproveOver < limit) {
			limit, over = *o.ApproveOver, true
		}
	}
	return limit, over
}
