package record

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// Moves checks a list of choices, at a path of the input, that is to replace an
// old one. It returns where the records of each choice that goes are to go: where
// move says, or to the same in another letter case, or else "".
func Moves(path string, old, next []string, move map[string]string) (moves map[string]string, problems []fault.FieldError) {
	for i, choice := range next {
		if choice == "" || choice != strings.TrimSpace(choice) && !slices.Contains(old, choice) || hasFolded(next[:i], choice) {
			problems = append(problems, fault.Field(path+"["+strconv.Itoa(i)+"]", "must be a name that no other has, with no space around it"))
		}
	}
	moves = map[string]string{}
	for _, choice := range old {
		if respelled, problem := schema.Choose("", choice, next); problem != nil {
			moves[choice] = ""
		} else if respelled != choice {
			moves[choice] = respelled
		}
	}
	gone := slices.Sorted(maps.Keys(moves))
	for from, to := range move {
		to, problem := schema.Choose("move."+from, to, next)
		if !slices.Contains(gone, from) {
			problem = new(schema.NotAllowed("move."+from, from, gone, "must be named after one of the %s that are being removed", path))
		}
		if problem != nil {
			problems = append(problems, *problem)
			continue
		}
		moves[from] = to
	}
	return moves, problems
}
