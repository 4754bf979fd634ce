package engine

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// Packages names what provides an engine, for each package manager. Several
// names are separated by spaces.
type Packages struct {
	Apt, Dnf, Brew string
}

// InstallCommand returns one command that installs the engines on this system.
func InstallCommand(engines ...*Engine) string {
	command, pick := "sudo apt install", func(p Packages) string { return p.Apt }
	if runtime.GOOS == "darwin" {
		command, pick = "brew install", func(p Packages) string { return p.Brew }
	} else if _, err := os.Stat("/usr/bin/dnf"); err == nil {
		command, pick = "sudo dnf install", func(p Packages) string { return p.Dnf }
	}
	words := []string{command}
	for _, e := range engines {
		if names := pick(e.Packages); !slices.Contains(words, names) {
			words = append(words, names)
		}
	}
	return strings.Join(words, " ")
}
