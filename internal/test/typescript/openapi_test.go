package typescript

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestClientGeneratedFromOpenAPI(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	project := t.TempDir()
	node(t, nil, "node_modules/openapi-typescript/bin/cli.js", owner.Server.URL+"/v1/openapi.json", "--output", filepath.Join(project, "bureau.ts"))
	for _, name := range []string{"node_modules", "testdata/openapi.mts"} {
		target, err := filepath.Abs(name)
		if err == nil {
			err = os.Symlink(target, filepath.Join(project, filepath.Base(name)))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	node(t, nil, "node_modules/typescript/bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", filepath.Join(project, "openapi.mts"))

	id := node(t, as(owner), filepath.Join(project, "openapi.mjs"))

	owner.Do("contacts.list", `{}`).Want("*.id", id, "*.name", "Ana Ruiz")
}
