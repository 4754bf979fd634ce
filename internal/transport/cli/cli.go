// Package cli is the command line. Every operation's command is derived from
// its declaration, and reaches the operation through an [op.Invoker]: the
// store's own, or a server's.
//
// Results go to standard output and everything else to standard error. A
// command validates nothing that the pipeline can, so that a mistake gives the
// same error here as on every other interface.
package cli

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/repair"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Program is what the command line is made from.
type Program struct {
	Version string
	Catalog *op.Catalog
	// Commands are those written by hand, besides this package's own.
	Commands []Command
	// StoreFlags declares the global flags that say where the store is.
	StoreFlags func(*pflag.FlagSet)
	// Local returns the Invoker of that store. It is called after the flags are
	// parsed, and only if no server is named.
	Local func() (op.Invoker, error)
	// HasStore reports whether that store exists, without making it.
	HasStore func() bool
	// BaseURL is where the docs are served, for errors that no server stamped.
	BaseURL string
}

// A Command is one that is not derived from an operation.
type Command struct {
	// Use is the name followed by the arguments: "errors [CODE]". An argument in
	// brackets may be left out.
	Use              string
	Summary, Details string
	Example          string
	// Flags, if not nil, declares the command's own flags. With Variables, each
	// can also be set by its BUREAU_ variable, as global flags always can.
	Flags     func(*pflag.FlagSet)
	Variables bool
	// Choices are offered when the shell completes an argument.
	Choices []string
	// Run does the work. Its context ends at an interrupt. An error that is not
	// a [*fault.Error] is shown as it is, since the user runs the machine.
	Run func(ctx context.Context, s *Session, args []string) error
}

// System is what a run has of its surroundings.
type System struct {
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(string) string
}

// Run runs the command in args, which leave out the program's name, and returns
// the exit code.
func (p Program) Run(ctx context.Context, args []string, system System) (code int) {
	s := &Session{System: system, program: p}
	defer func() {
		if value := recover(); value != nil {
			code = s.report(ctx, fault.Recovered(value))
		}
	}()
	if len(args) > 0 && args[0] == "--version" {
		args = slices.Concat([]string{"version"}, args[1:])
	}
	root := s.root(args)
	if catalog := s.workspaceCatalog(ctx, root, args); catalog != nil {
		s.program.Catalog = catalog
		root = s.root(args)
	}
	if command, _, err := root.Find(args); err == nil {
		s.declareUnknown(command, args)
	}
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	err := root.ExecuteContext(ctx)
	if err != nil && !s.parsed {
		// Parsing stopped at the mistake, perhaps before it had come to --json.
		_ = s.readVariables(root.PersistentFlags()) // the first mistake is the one to report
		s.json = s.json || slices.Contains(args, "--json")
	}
	return s.report(ctx, err)
}

// root builds the commands that args may need. With hundreds of operations,
// building all of them would take longer than running most.
func (s *Session) root(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:               "bureau",
		Long:              "Bureau is the back office for apps and AI agents: records, files, and tools that process them.",
		Example:           rootExample,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			s.parsed = true
			return s.readVariables(command.Root().PersistentFlags())
		},
	}
	s.asMenu(root)
	root.SetIn(s.In)
	root.SetOut(s.Out)
	root.SetErr(s.Err)
	root.SetHelpFunc(s.help)
	root.SetGlobalNormalizationFunc(normalize)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if words := command.Flags().Args(); isMenu(command) && len(words) > 0 {
			return s.unknownCommand(command, words) // whose flags nobody can know
		}
		return misuse(command, "The flags could not be read: %v.", err)
	})
	s.globalFlags(root.PersistentFlags())

	for _, area := range areas {
		root.AddGroup(&cobra.Group{ID: area, Title: area})
	}
	for _, command := range slices.Concat(s.program.Commands, builtins(root)) {
		root.AddCommand(s.handWritten(command))
	}
	s.addShortcuts(root, args)
	s.addGroups(root, args)
	return root
}

// addGroups adds a command for each group of operations, and the operations of
// those groups that are named in args.
func (s *Session) addGroups(root *cobra.Command, args []string) {
	groups := map[string]*cobra.Command{}
	for _, command := range root.Commands() {
		groups[command.Name()] = command
	}
	for _, o := range s.program.Catalog.All() {
		if !o.Offered(op.CLI) {
			continue
		}
		name, verb := o.Command()
		group := groups[name]
		if group == nil {
			group = s.asMenu(&cobra.Command{Use: name, GroupID: areaOf(o)})
			groups[name] = group
			root.AddCommand(group)
		}
		if isMenu(group) { // a menu has only its verbs to describe it
			group.Short = strings.TrimPrefix(group.Short+", "+verb, ", ")
		}
		if mentions(args, name) {
			group.AddCommand(s.derive(verb, o, mentions(args, verb)))
		}
	}
}

func mentions(args []string, word string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return flagName(arg) == word })
}

// asMenu makes a command that only leads to others, and returns it.
func (s *Session) asMenu(menu *cobra.Command) *cobra.Command {
	menu.Args, menu.Annotations = cobra.ArbitraryArgs, map[string]string{menuAnnotation: "true"}
	menu.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return s.unknownCommand(menu, args)
		}
		if err := s.refuseUnknown(menu); err != nil {
			return err
		}
		return menu.Help()
	}
	return menu
}

// unknownCommand returns the error for words that lead nowhere from a menu.
func (s *Session) unknownCommand(menu *cobra.Command, words []string) error {
	path := strings.Fields(menu.CommandPath())[1:]
	e := fault.NoSuch("command", strings.Join(append(path, words[0]), " "))
	typed := slices.Concat(path, words)
	offered := slices.DeleteFunc(slices.Clone(s.program.Catalog.All()), func(o *op.Operation) bool { return !o.Offered(op.CLI) })
	meant := repair.Commands(offered, typed[:min(2, len(typed))])
	if meant == nil && len(path) == 0 {
		var names []string
		for _, command := range menu.Commands() {
			names = append(names, command.Name())
		}
		meant = schema.Suggest(words[0], names, 3)
	}
	if meant == nil && len(path) == 0 && s.catalogErr != nil { // it may be one of the workspace's kinds
		return s.catalogErr
	}
	if meant != nil {
		return e.WithRemediation("Try 'bureau %s', or see '%s --help'.", strings.Join(meant, "' or 'bureau "), menu.CommandPath())
	}
	if len(path) > 0 {
		return e.WithRemediation("Use one of %s; see '%s --help'.", menu.Short, menu.CommandPath())
	}
	return e.WithRemediation("See '%s --help' for the commands.", menu.CommandPath())
}

func (s *Session) handWritten(c Command) *cobra.Command {
	command := &cobra.Command{
		Use: c.Use, Short: c.Summary, Long: c.Details, Example: c.Example, ValidArgs: c.Choices,
		GroupID: areaProgram, Args: cobra.ArbitraryArgs,
	}
	if c.Flags != nil {
		c.Flags(command.Flags())
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		if most := len(strings.Fields(c.Use)) - 1; len(args) > most || len(args) < most-strings.Count(c.Use, "[") {
			return misuse(command, "The command is used as 'bureau %s'.", c.Use)
		}
		if err := s.refuseUnknown(command); err != nil {
			return err
		}
		if c.Variables {
			if err := s.readVariables(command.Flags()); err != nil {
				return err
			}
		}
		return c.Run(command.Context(), s, args)
	}
	if c.Variables {
		nameVariables(command.Flags())
	}
	return command
}

// misuse returns the error for a command line that cannot be made into a call.
func misuse(command *cobra.Command, format string, args ...any) error {
	return fault.Newf(fault.BadRequest, format, args...).WithRemediation("See '%s --help'.", command.CommandPath())
}
