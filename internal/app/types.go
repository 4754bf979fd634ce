package app

import (
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/cli"
	"github.com/bureauhq/bureau/internal/transport/openapi"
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
			invoker, err := s.Invoker()
			if err != nil {
				return err
			}
			catalog, failure := invoker.CatalogOf(ctx, s.Origin())
			if failure != nil {
				return failure
			}
			write := typegen.TypeScript
			if language == "python" {
				write = typegen.Python
			}
			_, err = s.Out.Write(write(openapi.Document(catalog, s.Server(), version())))
			return err
		},
	}
}
