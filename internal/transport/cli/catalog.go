package cli

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bureauhq/bureau/internal/op"
)

// workspaceCatalog returns the catalogue with the workspace's own kinds, if the
// command line may be about one: it names no command of the program's, or asks for
// the list of commands. Otherwise, or if the workspace cannot be asked, it returns nil.
func (s *Session) workspaceCatalog(ctx context.Context, root *cobra.Command, args []string) *op.Catalog {
	// The flags of a command that is not known yet must be passed over.
	globals := pflag.NewFlagSet("", pflag.ContinueOnError)
	globals.SetOutput(io.Discard)
	globals.SetNormalizeFunc(normalize)
	globals.ParseErrorsAllowlist.UnknownFlags = true
	globals.AddFlagSet(root.PersistentFlags())
	asks := []string{"help", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	if command, _, _ := root.Find(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return slices.Contains(asks, arg) })); command != root {
		return nil
	}
	if globals.Parse(args) != nil || s.readVariables(globals) != nil || s.server == "" && !s.program.HasStore() {
		return nil
	}
	invoker, err := s.Invoker()
	if err != nil {
		return nil
	}
	catalog, failure := invoker.CatalogOf(ctx, s.Origin())
	if failure != nil {
		s.catalogErr = failure
	}
	return catalog
}
