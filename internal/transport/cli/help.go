package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// The areas that help lists commands under.
const (
	areaRecords = "Records"
	areaAcross  = "Across records"
	areaTools   = "Tools for files"
	areaFiles   = "Stored files and jobs"
	areaAdmin   = "Administration"
	areaProgram = "The program"
)

var areas = []string{areaRecords, areaAcross, areaTools, areaFiles, areaAdmin, areaProgram}

const rootExample = `bureau serve
bureau contacts create --name "Ana Ruiz" --email ana@example.com
bureau image resize photo.jpg --width 1600 -o small.webp`

// areaOf returns the area of a group, given its first operation.
func areaOf(o *op.Operation) string {
	switch group := o.Group(); {
	case o.Kind == op.KindTool:
		return areaTools
	case o.Module == op.Files || o.Module == op.Tools || group == "jobs" || group == "tools":
		return areaFiles
	case slices.Contains([]string{"records", "batch", "chain", "changes", "requests"}, group):
		return areaAcross
	case group == "operations":
		return areaProgram
	case o.Module == op.Core || o.Module == op.Webhooks:
		return areaAdmin
	}
	return areaRecords
}

func (s *Session) help(command *cobra.Command, _ []string) {
	columns := min(cmp.Or(width(s.Out), 100), 120)
	var text strings.Builder
	section := func(title, body string) {
		if body = strings.TrimRight(body, "\n"); body != "" {
			fmt.Fprintf(&text, "\n%s:\n%s\n", title, body)
		}
	}
	about, usage := cmp.Or(command.Long, command.Short), command.CommandPath()+" COMMAND"
	if !isMenu(command) {
		usage = command.Parent().CommandPath() + " " + command.Use
	} else if command.Long == "" {
		about = "The operations of " + command.Name() + "."
	}
	for line := range strings.Lines(about) {
		text.WriteString(wrap(strings.TrimSuffix(line, "\n"), 0, columns) + "\n")
	}
	section("Usage", "  "+usage+" [flags]")
	if command.Example != "" {
		section("Examples", "  "+strings.ReplaceAll(command.Example, "\n", "\n  "))
	}
	for _, area := range append([]string{""}, areas...) {
		section(cmp.Or(area, "Commands"), menu(command, area, columns))
	}
	if command.HasParent() {
		section("Flags", command.LocalFlags().FlagUsagesWrapped(columns))
		text.WriteString("\nSee 'bureau --help' for the global flags, such as --json and --server.\n")
	} else {
		section("Global flags", command.PersistentFlags().FlagUsagesWrapped(columns))
		text.WriteString("\nSee 'bureau COMMAND --help' for a command's arguments and an example.\n")
	}
	fmt.Fprint(s.Out, text.String())
}

const menuAnnotation = "menu"

// isMenu reports whether a command only leads to others.
func isMenu(command *cobra.Command) bool { return command.Annotations[menuAnnotation] != "" }

// menu lists the commands under parent that belong to an area.
func menu(parent *cobra.Command, area string, columns int) string {
	var text strings.Builder
	for _, command := range parent.Commands() {
		if command.GroupID == area && command.IsAvailableCommand() {
			label := "  " + pad(command.Name(), command.NamePadding()) + " "
			text.WriteString(label + wrap(command.Short, len(label), columns) + "\n")
		}
	}
	return text.String()
}

// wrap breaks a line that starts at the column indent, and indents the rest to it.
func wrap(line string, indent, columns int) string {
	var text strings.Builder
	at := indent
	for i, word := range strings.Split(line, " ") {
		if i > 0 && at+1+len(word) > columns {
			text.WriteString("\n" + strings.Repeat(" ", indent))
			at = indent
		} else if i > 0 {
			text.WriteByte(' ')
			at++
		}
		text.WriteString(word)
		at += len(word)
	}
	return text.String()
}

// example returns the operation's example as a command line.
func (d *derived) example() string {
	words, positionals := []string{d.command.CommandPath()}, d.positionals()
	example := gjson.Parse(d.o.Example)
	for _, field := range positionals {
		for i, value := range example.Get(field.Name).Array() {
			words = append(words, d.exampleValue(field, value, i))
		}
	}
	if d.o.Body {
		words = append(words, "FILE")
	}
	for name, value := range example.ForEach {
		field, flag := d.o.Args.Lookup(name.Str), "--"+flagName(name.Str)
		switch {
		case field == nil || slices.Contains(positionals, field):
		case field.Secret:
			words = append(words, flag, stdio)
		case value.Type == gjson.True:
			words = append(words, flag)
		case value.Type == gjson.False:
			words = append(words, flag+"=false")
		case takesJSON(field):
			words = append(words, flag, quote(value.Get("@ugly").Raw))
		case takesCommas(field):
			words = append(words, flag, quote(strings.ReplaceAll(cell(value), ", ", ",")))
		default:
			for i, item := range value.Array() {
				words = append(words, flag, d.exampleValue(field, item, i))
			}
		}
	}
	return strings.Join(words, " ")
}

// exampleValue quotes a value for the shell. Examples name a file by its id,
// where a command takes its path.
func (d *derived) exampleValue(field *schema.Field, value gjson.Result, position int) string {
	if !field.IsFile() || !d.o.Runs() || !strings.HasPrefix(value.Str, "file_") {
		return quote(value.String())
	}
	if position > 0 {
		return fmt.Sprint("FILE", position+1)
	}
	return "FILE"
}

func quote(word string) string {
	if plain, _ := regexp.MatchString(`^[\w@%+=:,./-]+$`, word); plain { // the pattern is valid
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
