package release

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

var (
	// helpGroup matches a command in the main help, with its verbs or its summary.
	helpGroup = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +((?:[a-z-]+,\s+)*[a-z-]+$|[A-Z].*\.$)`)
	helpUsage = regexp.MustCompile(`Usage:\n  (.*)`)
	// helpFlag matches a short name, a long one, the name of any value, and the description.
	helpFlag     = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)( \S+)?(.*(?:\n {7,}.*)*)`)
	helpVariable = regexp.MustCompile(`\$BUREAU_\w+`)
)

// commandsIn returns the commands that the main help lists, after "" for itself.
func commandsIn(help string) []string {
	commands := []string{""}
	for _, match := range helpGroup.FindAllStringSubmatch(help, -1) {
		if match[1] == "bureau" { // an example
			continue
		}
		if strings.HasSuffix(match[2], ".") {
			commands = append(commands, match[1])
			continue
		}
		for verb := range strings.SplitSeq(match[2], ",") {
			commands = append(commands, match[1]+" "+strings.TrimSpace(verb))
		}
	}
	return commands
}

// flagsIn returns the flags in a command's help. Each short name and variable is
// an item of its own, so that a flag may gain one.
func flagsIn(help string) map[string]string {
	flags := map[string]string{}
	for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
		short, long, value, description := match[1], match[2], match[3], match[4]
		if flags[long] = "a switch"; value != "" {
			flags[long] = "a flag with a value"
		}
		for _, alias := range append(helpVariable.FindAllString(description, -1), short) {
			if alias != "" {
				flags[alias] = long
			}
		}
	}
	return flags
}

// arity returns how many arguments a command takes, and whether the help is that command's.
func arity(command, help string) (least, most int, ok bool) {
	match := helpUsage.FindStringSubmatch(help)
	if match == nil {
		return 0, 0, false
	}
	rest, ok := strings.CutPrefix(match[1]+" ", strings.TrimSpace("bureau "+command)+" ")
	for word := range strings.FieldsSeq(strings.Replace(rest, "[flags]", "", 1)) {
		if most++; !strings.HasPrefix(word, "[") {
			least++
		}
	}
	if strings.Contains(rest, "...") {
		most = math.MaxInt
	}
	return least, most, ok
}

// compareHelp returns what a command has lost.
func compareHelp(command, then, now string) []string {
	name := strings.TrimSpace("bureau " + command)
	wasLeast, wasMost, _ := arity(command, then)
	least, most, ok := arity(command, now)
	if !ok {
		return []string{name + " is gone"}
	}
	breaks := compareItems(name+" ", flagsIn(then), flagsIn(now))
	if least > wasLeast || most < wasMost {
		breaks = append(breaks, fmt.Sprintf("%s takes %d to %d arguments, and took %d to %d", name, least, most, wasLeast, wasMost))
	}
	return breaks
}
