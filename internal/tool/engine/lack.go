package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Lack is something that an installed engine cannot do.
type Lack struct {
	Cannot string `json:"cannot" doc:"Reads on from 'It cannot'."`
	Cure   string `json:"cure"`
}

// Lacks returns what the installed program, which has the version, cannot do.
func (e *Engine) Lacks(ctx context.Context, version string) []Lack {
	path, err := e.Find()
	switch {
	case err != nil:
		return nil
	case version != "" && slices.Compare(versionNumbers(version), versionNumbers(e.Oldest)) < 0:
		return []Lack{{
			Cannot: fmt.Sprintf("be relied on for %s, since it is older than %s", e.Unlocks, e.Oldest),
			Cure:   fmt.Sprintf("Install %s %s or later, from its makers or conda-forge, and put it on PATH or in %s.", e.Name, e.Oldest, e.Variable()),
		}}
	case e.Inspect != nil:
		return e.Inspect(ctx, path)
	}
	return nil
}

func versionNumbers(version string) (numbers []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		numbers = append(numbers, n)
	}
	return numbers
}
