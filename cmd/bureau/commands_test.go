package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

// A kind or a tool with the name of a command could not be reached from the command line.
func TestEveryCommandsNameIsReserved(t *testing.T) {
	config := app.Defaults()
	config.DataDir = t.TempDir()
	a, err := app.New(config)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	var completions strings.Builder
	system := cli.System{Out: &completions, Err: new(strings.Builder), Getenv: func(name string) string {
		return map[string]string{"BUREAU_DATA_DIR": config.DataDir}[name]
	}}
	app.Run(t.Context(), []string{"__completeNoDesc", ""}, system)
	words := slices.DeleteFunc(strings.Fields(completions.String()), func(word string) bool {
		return word[0] == ':' || slices.ContainsFunc(a.Catalog.All(), func(o *op.Operation) bool {
			group, _ := o.Command()
			return group == word
		})
	})
	if slices.Sort(words); !slices.Equal(words, op.Commands()) {
		t.Errorf("the commands are %v, and op.Commands lists %v", words, op.Commands())
	}
}
