package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// builtins returns the commands that need neither a store nor a server.
func builtins(root *cobra.Command) []Command {
	var codes []string
	for _, row := range fault.All() {
		codes = append(codes, string(row.Code))
	}
	shells := map[string]func(io.Writer) error{
		"bash":       func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"zsh":        root.GenZshCompletion,
		"fish":       func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"powershell": root.GenPowerShellCompletionWithDesc,
	}
	shellNames := slices.Sorted(maps.Keys(shells))
	return []Command{{
		Use:     "errors [CODE]",
		Summary: "List the error codes, or explain one.",
		Example: "bureau errors version_conflict",
		Choices: codes,
		Run:     func(_ context.Context, s *Session, args []string) error { return explain(s, args, codes) },
	}, {
		Use:     "version",
		Summary: "Print the version.",
		Run:     version,
	}, {
		Use:     "completion [SHELL]",
		Summary: "Print the script that completes commands in bash, zsh, fish or powershell.",
		Example: "source <(bureau completion bash)",
		Choices: shellNames,
		Run: func(_ context.Context, s *Session, args []string) error {
			login := s.Getenv("SHELL")
			shell, problem := schema.Choose("shell", cmp.Or(append(args, login[strings.LastIndex(login, "/")+1:])...), shellNames)
			if problem != nil {
				return fault.InvalidFields(*problem)
			}
			return shells[shell](s.Out)
		},
	}}
}

func explain(s *Session, args, codes []string) error {
	if len(args) == 0 {
		return s.Print(fault.All(), func(w io.Writer) {
			fmt.Fprintf(w, "%-27s  HTTP  EXIT  RETRY  MEANING\n", "CODE")
			for _, row := range fault.All() {
				retry := map[bool]string{true: "yes"}[row.Retryable]
				start := fmt.Sprintf("%-27s  %-4d  %-4d  %-5s  ", string(row.Code), row.HTTPStatus, row.ExitCode, retry)
				fmt.Fprintln(w, start+wrap(row.Cause, len(start), max(cmp.Or(width(w), 1000), 80)))
			}
		})
	}
	code := fieldName(strings.ToLower(args[0]))
	if !slices.Contains(codes, code) {
		e := fault.NoSuch("error code", args[0]).WithRemediation("Run 'bureau errors' for the list.")
		if meant := schema.Nearest(code, codes); meant != "" {
			e.Remediation = "Try 'bureau errors " + meant + "'."
		}
		return e
	}
	row := fault.Code(code).Info()
	return s.Print(struct {
		fault.Info
		Cause   string   `json:"cause"`
		Fields  []string `json:"fields,omitempty"`
		DocsURL string   `json:"docs_url"`
	}{row, row.Cause, row.Fields, fault.New(row.Code).Stamp("", s.baseURL()).DocsURL}, nil)
}

func version(_ context.Context, s *Session, _ []string) error {
	about := struct {
		Version  string `json:"version"`
		Go       string `json:"go"`
		Platform string `json:"platform"`
	}{s.program.Version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	return s.Print(about, func(w io.Writer) { fmt.Fprintf(w, "bureau %s (%s, %s)\n", about.Version, about.Go, about.Platform) })
}
