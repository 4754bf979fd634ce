package typescript

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestOfficialMCPClient(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 48))); err != nil {
		t.Fatal(err)
	}
	photo := filepath.Join(t.TempDir(), "photo.png")
	if err := os.WriteFile(photo, picture.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}

	id := node(t, append(as(owner), "PHOTO="+photo), "testdata/mcp.mjs")

	owner.Do("contacts.list", `{}`).Want("*.id", id)
}
