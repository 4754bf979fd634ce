package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/remote"
)

// A Session is one run of the program.
type Session struct {
	System
	program Program

	server, token, workspace string
	json, quiet              bool

	// fieldsChosen means that the user has named the fields to show, so a list leaves none out.
	fieldsChosen bool
	// parsed is set once the flags have been read without a mistake.
	parsed bool
	// unknown names the flags that were declared only because they were given.
	unknown []string
	// catalogErr is why the commands of the workspace's own kinds could not be fetched.
	catalogErr *fault.Error
}

// Server returns the URL given with --server, or "".
func (s *Session) Server() string { return s.server }

// Invoker returns the Invoker of the server, if one is named, or else of the store.
func (s *Session) Invoker() (op.Invoker, error) {
	if s.server != "" {
		return remote.New(s.baseURL(), s.program.Catalog), nil
	}
	return s.program.Local()
}

// Origin returns who the global flags say is calling.
func (s *Session) Origin() op.Origin {
	return op.Origin{Interface: op.CLI, Token: s.token, Workspace: s.workspace, Host: s.server == ""}
}

// Print writes a hand-written command's result: data with --json, and otherwise
// what forPeople writes. If that is nil, people get data as a record or a table.
func (s *Session) Print(data any, forPeople func(io.Writer)) error {
	if !s.json && forPeople != nil {
		forPeople(s.Out)
		return nil
	}
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return s.print(op.Result{RequestID: ids.New("req"), Answer: op.Answer{Data: encoded}})
}

// Notef tells the user something that is not a result, unless --quiet is set.
func (s *Session) Notef(format string, args ...any) {
	if !s.quiet {
		fmt.Fprintln(s.Err, inert(fmt.Sprintf(format, args...)))
	}
}

func (s *Session) print(result op.Result) error {
	if s.json {
		return s.printJSON(result)
	}
	text := render(result.Data, width(s.Out))
	if s.fieldsChosen {
		text = renderInFull(result.Data)
	}
	_, err := io.WriteString(s.Out, text)
	if result.Total != nil {
		s.Notef("%d in all.", *result.Total)
	} else if string(result.Data) == "[]" {
		s.Notef("Nothing was found.")
	}
	if result.NextCursor != "" {
		s.Notef("For the next page, add --cursor %s", result.NextCursor)
	}
	s.noteOutcome(result)
	return err
}

func (s *Session) printJSON(result op.Result) error {
	_, err := fmt.Fprintf(s.Out, "{\"ok\":true,%s\n", result.AppendBody(nil)[1:])
	return err
}

func (s *Session) noteOutcome(result op.Result) {
	for _, warning := range result.Warnings {
		fmt.Fprintln(s.Err, "warning:", inert(warning))
	}
	if result.DryRun {
		s.Notef("This was a dry run: nothing was changed.")
	}
	if result.Replayed {
		s.Notef("This is the answer to an earlier call with the same idempotency key.")
	}
}

// A partialFailure is the error of a job that has something to show all the same.
type partialFailure struct {
	error
	job json.RawMessage
}

func (p partialFailure) Unwrap() error { return p.error }

// exitClosedPipe is what a shell reports of a program whose reader has left.
const exitClosedPipe = 128 + 13

// report is the one place where a run's outcome is shown and becomes an exit code.
func (s *Session) report(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	_, classified := errors.AsType[*fault.Error](err)
	if !classified && errors.Is(err, syscall.EPIPE) {
		return exitClosedPipe
	}
	e := fault.From(err)
	if !classified && e.Code == fault.InternalError {
		e.Message = strings.TrimSuffix(err.Error(), ".") + "."
		e.Remediation = "Fix what the message names, and run the command again."
	}
	if errors.Is(ctx.Err(), context.Canceled) && e.Code != fault.Cancelled {
		// Whatever else broke, it broke because of the interrupt.
		requestID, jobID := e.RequestID, e.JobID
		e = fault.From(ctx.Err())
		e.RequestID, e.JobID = requestID, jobID
	}
	traceable := e.RequestID != ""
	if e.DocsURL == "" {
		e = e.Stamp(cmp.Or(e.RequestID, ids.New("req")), s.baseURL())
	}
	switch {
	case s.json:
		outcome, _ := errors.AsType[partialFailure](err)
		_ = json.NewEncoder(s.Out).Encode(struct { // there is nowhere left to report to
			OK    bool            `json:"ok"`
			Error *fault.Error    `json:"error"`
			Data  json.RawMessage `json:"data,omitempty"`
		}{Error: e, Data: outcome.job})
	case traceable:
		fmt.Fprintf(s.Err, "bureau: %s [%s]\n", describe(e), inert(e.RequestID))
	default:
		fmt.Fprintf(s.Err, "bureau: %s\n", describe(e))
	}
	return e.Code.Info().ExitCode
}

// describe puts an error on one line, with the fields that its remedy refers to.
func describe(e *fault.Error) string {
	text := e.Error()
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") {
		text += "."
	}
	add := func(applies bool, format string, value any) {
		if applies {
			text += " " + fmt.Sprintf(format, value)
		}
	}
	add(e.Index != nil, "(index: %d)", *cmp.Or(e.Index, new(0)))
	add(!strings.Contains(text, e.ExistingID), "(existing_id: %s)", e.ExistingID)
	add(e.RetryAfterSeconds > 0, "(retry_after_seconds: %d)", e.RetryAfterSeconds)
	add(e.Code == fault.ToolNotFound, "(suggestions: %s)", strings.Join(e.Suggestions, ", "))
	add(e.Stderr != "", "(stderr: %s)", strings.Join(strings.Fields(e.Stderr), " "))
	return inert(text + " " + e.Remediation)
}

func (s *Session) baseURL() string {
	return cmp.Or(strings.TrimRight(s.server, "/"), s.program.BaseURL)
}

// terminal returns the descriptor of a stream that is a terminal.
func terminal(stream any) (fd int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// width returns the columns of a terminal, or 0 for any other stream.
func width(stream io.Writer) int {
	fd, ok := terminal(stream)
	if !ok {
		return 0
	}
	columns, _, _ := term.GetSize(fd) // a terminal of unknown size is taken to be of the usual one
	return cmp.Or(max(columns, 0), 80)
}
