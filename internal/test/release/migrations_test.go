package release

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"
)

const migrationsName = "migrations.json"

func TestReleasedMigrationsAreUnchanged(t *testing.T) {
	now := hashMigrations(t, checkout)
	eachRelease(t, func(t *testing.T, folder string) {
		var then map[string]string
		readJSON(t, filepath.Join(folder, migrationsName), &then)
		for name, hash := range then {
			if now[name] != hash {
				t.Errorf("%s is released, and has been edited or removed: put it back, and add a new migration", name)
			}
		}
	})
}

// hashMigrations returns the hash of each migration in a source tree, by name.
func hashMigrations(t *testing.T, source string) map[string]string {
	hashes, tree := map[string]string{}, os.DirFS(filepath.Join(source, "internal"))
	must(t, fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".sql" || path.Base(path.Dir(name)) != "migrations" {
			return err
		}
		script, err := fs.ReadFile(tree, name)
		script = bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n")) // as Git may check it out on Windows
		hashes[path.Base(name)] = fmt.Sprintf("%x", sha256.Sum256(script))
		return err
	}))
	if len(hashes) == 0 {
		t.Fatalf("there are no migrations in %s", source)
	}
	return hashes
}
