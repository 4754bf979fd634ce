package app

import (
	"context"
	"encoding/json"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/cli"
	"github.com/bureauhq/bureau/internal/transport/openapi"
	"github.com/bureauhq/bureau/internal/transport/remote"
	"github.com/bureauhq/bureau/internal/transport/typegen"
)

func typesCommand() cli.Command {
	languages := []string{"typescript", "python"}
	return cli.Command{
		Use: "types LANGUAGE", Choices: languages,
		Summary: "Print a workspace's operations as types for the TypeScript or the Python client.",
		Details: "They include its own kinds.",
		Example: "bureau types typescript > operations.ts",
		Run: func(ctx context.Context, s *cli.Session, args []string) error {
			language, problem := schema.Choose("language", args[0], languages)
			if problem != nil {
				return fault.InvalidFields(*problem)
			}
			document, err := workspaceDocument(ctx, s)
			if err != nil {
				return err
			}
			write := typegen.TypeScript
			if language == "python" {
				write = typegen.Python
			}
			_, err = s.Out.Write(write(document))
			return err
		},
	}
}

// workspaceDocument returns the OpenAPI document of the session's workspace.
func workspaceDocument(ctx context.Context, s *cli.Session) (json.RawMessage, error) {
	invoker, err := s.Invoker()
	if err != nil {
		return nil, err
	}
	if server, ok := invoker.(*remote.Invoker); ok {
		return server.Document(ctx, s.Origin())
	}
	catalog, failure := invoker.CatalogOf(ctx, s.Origin())
	if failure != nil {
		return nil, failure
	}
	return openapi.Document(catalog, "", version()), nil
}
