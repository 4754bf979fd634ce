package contract

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// importRules say what the packages whose paths match may not reach, whether they
// import it themselves or through other packages of Bureau. Paths are without the
// module's own. Reaching is allowed by way of the packages in "through".
var importRules = []struct{ rule, packages, except, through, forbidden string }{
	{rule: "transports reach no storage, no module and no tool", packages: `internal/transport/.*`, through: `internal/tool(/engine)?`,
		forbidden: `database/sql.*|internal/(store/.*|handler|file|record|search|job|audit|auth|dispatch|app|module/.*|tool/.*)`},
	{rule: "modules and tools reach no transport", packages: `internal/(module|tool)(/.*)?`, forbidden: `internal/(transport/.*|dispatch|app)`},
	{rule: "tools know nothing of the database", packages: `internal/(tool|sandbox)(/.*)?`, through: `internal/lib/scratchdb`,
		forbidden: `database/sql.*|internal/(store/.*|handler|file|record|search|job|audit|auth|module/.*)`},
	{rule: "the scratch database of table.query is not the store", packages: `internal/lib/scratchdb`, forbidden: `internal/.*`},
	{rule: "the stores know nothing of operations", packages: `internal/store/.*`, forbidden: `internal/(op|handler|file|record|job|audit|auth)`},
	{rule: "the libraries know nothing of operations", packages: `internal/lib/.*`, forbidden: `internal/(op|handler|tool.*)`},
	{rule: "only db names a SQL driver", packages: `.*`, except: `internal/store/db(/.*)?|internal/lib/scratchdb`, through: `internal/store/db|internal/lib/scratchdb`,
		forbidden: `modernc\.org/sqlite.*|github\.com/jackc/pgx.*|.*/riverdriver/.*`},
	{rule: "only app lists modules", packages: `.*`, except: `internal/app`, through: `internal/app`, forbidden: `internal/module/.*`},
	{rule: "fault needs only the standard library", packages: `fault`, forbidden: `internal/.*|client|[^/]+\..*`},
	{rule: "the client needs only fault", packages: `client`, forbidden: `internal/.*|[^/]+\..*`},
	{rule: "the program carries no test helper", packages: `.*`, forbidden: `testing|` + testHelpers},
}

// testHelpers matches the packages that only tests import, which no rule binds.
const testHelpers = `internal/(.*test|test/.*)|bench`

func TestImportRules(t *testing.T) {
	imports := importGraph(t)
	for _, r := range importRules {
		packages, except, through, forbidden := whole(r.packages), whole(r.except+"|"+testHelpers), whole(r.through), whole(r.forbidden)
		applied := false
		for start := range imports {
			if !packages.MatchString(start) || except.MatchString(start) {
				continue
			}
			applied = true
			seen := map[string]bool{}
			var walk func(chain []string)
			walk = func(chain []string) {
				for _, next := range imports[chain[len(chain)-1]] {
					if seen[next] || through.MatchString(next) {
						continue
					}
					seen[next] = true
					if longer := append(slices.Clip(chain), next); forbidden.MatchString(next) {
						t.Errorf("%s, but %s", strings.Join(longer, " imports "), r.rule)
					} else {
						walk(longer)
					}
				}
			}
			walk([]string{start})
		}
		if !applied {
			t.Errorf("no package is under the rule that %s", r.rule)
		}
	}
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

// importGraph returns what each of Bureau's packages imports, apart from its tests.
func importGraph(t *testing.T) map[string][]string {
	const module = "github.com/bureauhq/bureau/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-json=ImportPath,Imports", module+"...").Output()
	must(t, err)
	imports := map[string][]string{}
	for listed := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(out, []byte(module), nil))); listed.More(); {
		var p struct {
			ImportPath string
			Imports    []string
		}
		must(t, listed.Decode(&p))
		imports[p.ImportPath] = p.Imports
	}
	return imports
}
