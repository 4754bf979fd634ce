package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

func flagName(field string) string { return strings.ReplaceAll(field, "_", "-") }

func fieldName(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

// normalize lets a flag be spelled as its field is, with underscores.
func normalize(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(flagName(name))
}

func variable(flag *pflag.Flag) string { return "BUREAU_" + strings.ToUpper(fieldName(flag.Name)) }

func (s *Session) globalFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.server, "server", "", "Call the server at this `URL` instead of working on the store")
	flags.StringVar(&s.token, "token", "", "Act with this `TOKEN`; without one, a command on the store acts as its operator")
	flags.StringVar(&s.workspace, "workspace", "", "Act in the workspace with this `SLUG`")
	flags.BoolVar(&s.json, "json", false, "Print the result or the error as JSON")
	flags.BoolVarP(&s.quiet, "quiet", "q", false, "Print no progress and no notes")
	s.program.StoreFlags(flags)
	nameVariables(flags)
	flags.BoolP("help", "h", false, "Show help")
}

// nameVariables adds each flag's variable to its help.
func nameVariables(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Usage = strings.TrimSuffix(flag.Usage, ".") + " ($" + variable(flag) + ")"
	})
}

// readVariables sets the flags that were not given from the environment.
func (s *Session) readVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value := s.Getenv(variable(flag))
		if flag.Changed || value == "" || flag.Name == "help" {
			return
		}
		if flags.Set(flag.Name, value) != nil && err == nil {
			err = fault.Newf(fault.BadRequest, "%s is not a valid value for --%s.", variable(flag), flag.Name).
				WithRemediation("Correct or unset the variable.")
		}
	})
	return err
}

// A textFlag keeps what it is given, for the pipeline to read and judge.
type textFlag struct {
	values []string
	// kind stands for the value in help.
	kind string
}

func (f *textFlag) String() string { return strings.Join(f.values, ",") }

func (f *textFlag) Type() string { return f.kind }

func (f *textFlag) Set(value string) error {
	f.values = append(f.values, value)
	return nil
}

func declare(flags *pflag.FlagSet, name, kind, usage string) *pflag.Flag {
	flag := flags.VarPF(&textFlag{kind: kind}, name, "", usage)
	if kind == "bool" {
		flag.NoOptDefVal, flag.DefValue = "true", "false"
	}
	return flag
}

// given returns the values of a flag made by declare.
func given(flags *pflag.FlagSet, name string) []string {
	if flag := flags.Lookup(name); flag != nil {
		if text, ok := flag.Value.(*textFlag); ok {
			return text.values
		}
	}
	return nil
}

// declareUnknown declares whatever in args looks like a flag that the command
// lacks. Parsing then goes on to the end, and the flag is refused as any unknown
// field is: beside the other mistakes, and with a suggestion.
func (s *Session) declareUnknown(command *cobra.Command, args []string) {
	for i, arg := range args {
		name, isFlag := strings.CutPrefix(arg, "--")
		if arg == "--" {
			return
		}
		name, _, _ = strings.Cut(flagName(name), "=")
		if !isFlag || name == "" || command.Flag(name) != nil {
			continue
		}
		kind := "bool"
		if i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			kind = "text"
		}
		declare(command.Flags(), name, kind, "").Hidden = true
		s.unknown = append(s.unknown, name)
	}
}

// refuseUnknown does the pipeline's part for a command that calls no operation.
func (s *Session) refuseUnknown(command *cobra.Command) error {
	var known []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			known = append(known, fieldName(flag.Name))
		}
	})
	var problems []fault.FieldError
	for _, name := range s.unknown {
		if given(command.Flags(), name) != nil {
			problems = append(problems, schema.Unknown(fieldName(name), name, known))
		}
	}
	if problems == nil {
		return nil
	}
	return fault.InvalidFields(problems...).WithRemediation("See '%s --help' for the flags.", command.CommandPath())
}

// declareField declares the flag for one of an operation's arguments.
func declareField(command *cobra.Command, field *schema.Field) *pflag.Flag {
	name, item := flagName(field.Name), field
	if field.Type == schema.Array {
		item = field.Items
	}
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(field.Required, "required")
	note(item.Enum != nil, "one of "+strings.Join(item.Enum, ", "))
	note(field.Default != nil, "default "+strings.Trim(string(field.Default), `"`))
	note(takesCommas(field), "repeat, or separate with commas")
	note(field.Type == schema.Array && !takesCommas(field) && !takesJSON(field), "may be repeated")
	note(field.Type == schema.Object, "KEY=VALUE repeated, JSON or @FILE")
	note(field.Type != schema.Object && takesJSON(field), "JSON, @FILE, or @- for standard input")
	note(field.Secret, "- to type it or read it from standard input")
	usage := strings.ReplaceAll(field.Doc, "`", "'") // pflag takes a quoted word for the value's name
	if notes != nil {
		usage += " (" + strings.Join(notes, "; ") + ")"
	}
	flag := declare(command.Flags(), name, placeholder(field, item), usage)
	if field.Secret {
		declare(command.Flags(), name+"-env", "NAME", "Read --"+name+" from this environment variable.")
	}
	if item.Enum != nil {
		_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(item.Enum, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	}
	return flag
}

func placeholder(field, item *schema.Field) string {
	if field.Type == schema.Boolean {
		return "bool"
	}
	byFormat := map[schema.Format]string{
		schema.Email: "EMAIL", schema.URL: "URL", schema.Date: "DATE", schema.DateTime: "TIME", schema.File: "FILE", schema.Bytes: "SIZE", schema.Seconds: "SECONDS",
	}
	byType := map[schema.Type]string{schema.String: "TEXT", schema.Integer: "N", schema.Number: "N"}
	return cmp.Or(byFormat[item.Format], byType[item.Type], "VALUE")
}

// wordLists are the lists of free text whose items seldom hold a comma. One that
// does is given as JSON.
var wordLists = []string{"tags", "choices", "stages", "allow", "deny", "scopes", "modules", "events", "kinds", "clear", "won", "lost", "prefer", "language", "languages"}

func takesCommas(field *schema.Field) bool {
	if field.Type != schema.Array {
		return false
	}
	item := field.Items
	return item.Enum != nil || item.Type == schema.Integer || item.Format == schema.Email || slices.Contains(wordLists, field.Name)
}

func takesJSON(field *schema.Field) bool {
	if field.Type == schema.Array {
		field = field.Items
	}
	return field.Type == schema.Object || field.Type == schema.Any || field.Type == schema.Array
}
