package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/cli"
	"github.com/bureauhq/bureau/internal/transport/mcp"
)

func serveCommand(c *Config) cli.Command {
	return cli.Command{
		Use: "serve", Summary: "Run the server: REST, MCP, the console and jobs.",
		Example: "bureau serve --listen 0.0.0.0:8484 --public-url https://bureau.example.com",
		Flags:   c.serveFlags, Variables: true,
		Run: func(ctx context.Context, s *cli.Session, _ []string) (err error) {
			if err := c.check(); err != nil {
				return err
			}
			listener, err := net.Listen("tcp", c.Listen)
			if err != nil {
				return fault.Newf(fault.BadRequest, "Bureau cannot %v.", err).WithRemediation("Stop what is using the address, or give another with --listen.")
			}
			defer listener.Close()
			c.PublicURL = cmp.Or(strings.TrimRight(c.PublicURL, "/"), addressOf(listener, c.scheme()))
			c.Logger = slog.New(slog.NewJSONHandler(s.Err, nil))
			slog.SetDefault(c.Logger) // for an upgrade of the database
			a, err := New(*c)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, a.Close()) }()
			return a.Serve(ctx, listener, func() { a.greet(ctx, s.Out, addressOf(listener, c.scheme())) })
		},
	}
}

// addressOf returns the URL at which this machine reaches a listener.
func addressOf(listener net.Listener, scheme string) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return scheme + "://" + address.String()
}

// greet says where the server is, and what to do next.
func (a *App) greet(ctx context.Context, w io.Writer, address string) {
	fmt.Fprintf(w, `Bureau is listening on %s, with its data in %s.

%[4]s  Make a token    bureau tokens create --name assistant --scopes all
  Call REST       curl -H "Authorization: Bearer bur_…" %[3]s/v1/workspace
  Connect MCP     %[3]s/mcp
  Read the errors %[3]s/docs/errors

`, address, a.config.DataDir, a.BaseURL, a.setupLines(ctx))
}

func mcpCommand(catalog *op.Catalog) cli.Command {
	var stdio mcp.Stdio
	var patterns op.Patterns
	return cli.Command{
		Use: "mcp", Summary: "Serve MCP on standard input and output.",
		Details: "It works on the local store, or with --server on a server's. Files are given by path.",
		Example: "bureau mcp --root ~/Documents --deny '*.delete'",
		Flags: func(flags *pflag.FlagSet) {
			flags.StringSliceVar(&patterns.Allow, "allow", nil, "Permit only the operations whose id matches a `PATTERN`, such as image.*.")
			flags.StringSliceVar(&patterns.Deny, "deny", nil, "Refuse the operations whose id matches a `PATTERN`, such as *.delete.")
			flags.StringVar(&stdio.Root, "root", "", "The `FOLDER` that paths must stay inside. By default the working folder.")
			flags.StringSliceVar(&stdio.Toolsets, "toolsets", nil, "List these `GROUPS` in full, such as crm,pdf.")
		},
		Run: func(ctx context.Context, s *cli.Session, _ []string) error {
			if problems := patterns.Check(catalog); problems != nil {
				return fault.InvalidFields(problems...)
			}
			invoker, err := s.Invoker()
			if err != nil {
				return err
			}
			stdio.Config = mcp.Config{Invoker: invoker, Catalog: catalog, Version: version()}
			stdio.Origin = s.Origin()
			stdio.Origin.Patterns = patterns
			return stdio.Serve(ctx, s.In, s.Out)
		},
	}
}
