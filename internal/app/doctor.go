package app

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/bureauhq/bureau/internal/module/toolapi"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

func doctorCommand() cli.Command {
	return cli.Command{
		Use:     "doctor",
		Summary: "Show this machine's engines and sandbox protections.",
		Run: func(ctx context.Context, s *cli.Session, _ []string) error {
			if s.Server() != "" {
				s.Notef("This is about this machine. 'bureau tools list' shows what the server can run.")
			}
			report := toolapi.Diagnose(ctx)
			return s.Print(report, func(w io.Writer) { printDiagnosis(w, report) })
		},
	}
}

func printDiagnosis(w io.Writer, report toolapi.Report) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ENGINE\tVERSION\tUNLOCKS")
	for _, e := range report.Engines {
		if !e.Installed {
			e.Version = "missing"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", e.Name, e.Version, e.Unlocks)
	}
	fmt.Fprintln(table, "\nPROTECTION\tENFORCED\tMEANING")
	for _, p := range report.Protections {
		state := "yes"
		if !p.Enforced {
			state = "no: needs " + p.Needs
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", p.Name, state, p.Summary)
	}
	_ = table.Flush() // there is nowhere to report a closed output
	for _, e := range report.Engines {
		for i, lack := range e.Lacks {
			if i == 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintf(w, "%s cannot %s.\n", e.Name, lack.Cannot)
			if i+1 == len(e.Lacks) || e.Lacks[i+1].Cure != lack.Cure {
				fmt.Fprintf(w, "  %s\n", lack.Cure)
			}
		}
	}
	if report.Install != "" {
		fmt.Fprintf(w, "\nTo install what is missing:\n  %s\n", report.Install)
	}
}
