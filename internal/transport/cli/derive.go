package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A derived is the command of one operation.
type derived struct {
	*Session
	o       *op.Operation
	command *cobra.Command

	// The positional arguments are the route's wildcards, and then the file for
	// the operation's body or else the values of rest, if there is such a field.
	wildcards []string
	rest      *schema.Field

	output, params string
	force, wait    bool
	timeout        time.Duration
}

// shortcuts are the operations that also have a command of one word. Of those
// that share a word, the first counts that has no flags here or is given one of them.
var shortcuts = []struct {
	name, id string
	flags    []string
	// seeAlso ends the description in the command's help.
	seeAlso string
}{
	{name: "search", id: "records.search"},
	{name: "undo", id: "changes.undo", flags: []string{"--account", "--since"}},
	{name: "undo", id: "requests.undo", seeAlso: " To reverse all that an account has done, see 'bureau changes undo', whose flags work here too."},
	{name: "trace", id: "requests.get"},
}

func (s *Session) addShortcuts(root *cobra.Command, args []string) {
	added := map[string]bool{}
	for _, shortcut := range shortcuts {
		applies := shortcut.flags == nil || slices.ContainsFunc(args, func(arg string) bool {
			flag, _, _ := strings.Cut(arg, "=")
			return slices.Contains(shortcut.flags, flag)
		})
		if o := s.program.Catalog.ByID(shortcut.id); o != nil && applies && !added[shortcut.name] {
			added[shortcut.name] = true
			command := s.derive(shortcut.name, o, mentions(args, shortcut.name))
			command.GroupID, command.Long = areaAcross, command.Long+shortcut.seeAlso
			root.AddCommand(command)
		}
	}
}

// derive returns an operation's command. Unless it is wanted in full, that is
// only an entry for a menu.
func (s *Session) derive(name string, o *op.Operation, full bool) *cobra.Command {
	command := &cobra.Command{Use: name, Short: o.Summary, Args: cobra.ArbitraryArgs}
	if alias := fieldName(name); alias != name {
		command.Aliases = []string{alias}
	}
	d := &derived{Session: s, o: o, command: command}
	command.RunE = func(_ *cobra.Command, args []string) error { return d.run(command.Context(), args) }
	if !full {
		return command
	}
	d.wildcards, d.rest = o.PathFields(), restField(o)
	command.Use = strings.Join(append([]string{name}, d.synopsis()...), " ")
	command.Long = strings.TrimSpace(o.Summary + " " + o.Description)
	command.SetHelpFunc(func(_ *cobra.Command, args []string) {
		command.Long += d.argumentHelp()
		command.Example = d.example()
		s.help(command, args)
	})
	d.declareFlags()
	return command
}

// subjects are the fields that say what a command is about, and so may be given
// without their flag when they are required.
var subjects = []string{"slug", "username", "query", "language", "languages"}

// restField returns the field that takes the last positional arguments, or nil.
func restField(o *op.Operation) *schema.Field {
	if o.Body {
		return nil
	}
	if input := o.Input.Lookup("input"); input != nil && input.IsFile() {
		return input
	}
	for _, field := range o.Input.Fields {
		isSubject := slices.Contains(subjects, field.Name) && o.PathFields() == nil
		if field.Required && (isSubject || o.Runs() && field.IsFile()) {
			return field
		}
	}
	return nil
}

// positionals returns the fields that have a position.
func (d *derived) positionals() []*schema.Field {
	var fields []*schema.Field
	for _, name := range d.wildcards {
		fields = append(fields, d.o.Input.Lookup(name))
	}
	if d.rest != nil {
		fields = append(fields, d.rest)
	}
	return fields
}

func (d *derived) synopsis() []string {
	var words []string
	for _, field := range d.positionals() {
		word := strings.ToUpper(field.Name)
		if field.IsFile() && d.o.Runs() {
			word = "FILE"
		}
		if field.Type == schema.Array && (field.Max == nil || *field.Max > 1) {
			word += "..."
		}
		words = append(words, word)
	}
	if d.o.Body {
		words = append(words, "FILE")
	}
	return words
}

func (d *derived) argumentHelp() string {
	text, words := "", d.synopsis()
	for i, field := range d.positionals() {
		text += "\n  " + words[i] + "  " + field.Doc
	}
	if d.o.Body {
		text += "\n  FILE  The file to send, or - for standard input."
	}
	if text == "" {
		return ""
	}
	return "\n\nArguments:" + text
}

// writesFiles reports whether the command takes -o.
func (d *derived) writesFiles() bool { return d.o.Kind == op.KindTool || d.o.Output == nil }

func (d *derived) declareFlags() {
	flags := d.command.Flags()
	flags.SortFlags = false
	for _, field := range d.o.Args.Fields {
		// A run always waits here, and its time limit has a better flag.
		replaced := d.o.Runs() && (field.Name == "wait_seconds" || field.Name == "timeout_seconds")
		if d.o.Body && field.Name == "name" {
			field = field.Clone()
			field.Required = false // the file's own name serves
		}
		declareField(d.command, field).Hidden = replaced || slices.Contains(d.positionals(), field)
	}
	if d.writesFiles() {
		flags.StringVarP(&d.output, "output", "o", "", "Write to this `PATH`: a file, a folder ending in /, or - for standard output.")
		flags.BoolVar(&d.force, "force", false, "Replace files that exist.")
	}
	if d.o.Runs() {
		flags.DurationVar(&d.timeout, "timeout", 0, "Stop the job after this `DURATION`, such as 90s or 10m.")
	}
	if d.o.Kind != op.KindQuery && flags.Lookup("wait") == nil { // a field of that name keeps its flag
		flags.BoolVar(&d.wait, "wait", false, "If it needs a person's approval, wait for the decision.")
	}
	if len(d.o.Input.Fields) > len(d.wildcards) {
		flags.StringVar(&d.params, "params", "", "Arguments as one `JSON` object, @FILE, or @- for standard input.")
	}
}
