package document

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// officeSettings keep a document from running macros or loading what it links
// to, also where the sandbox cannot.
const officeSettings = `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution" oor:op="fuse"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks" oor:op="fuse"><value>true</value></prop>
</item>
</oor:items>`

// office converts a document with LibreOffice.
func (d document) office(ctx context.Context, r *tool.Run, to format) (document, error) {
	p, used := d.profiles.Get().(*profile)
	if !used {
		p = &profile{dir: r.Temp("")}
		if err := p.create(); err != nil {
			return d, err
		}
	}
	defer d.profiles.Put(p)
	dir, err := r.TempDir()
	if err != nil {
		return d, err
	}
	args := []string{"--convert-to", string(to), "--outdir", dir, d.Path}
	log, err := p.start(ctx, r, args)
	if !used && errors.Is(err, fault.ExternalFailure) {
		// It restarts itself after filling a new profile, and meets its own socket.
		log, err = p.start(ctx, r, args)
	}
	if err != nil {
		return d, err
	}
	made, err := os.ReadDir(dir)
	if err != nil {
		return d, err
	}
	if len(made) == 0 { // it exits with 0 all the same
		return d, tool.BadInput(d, "cannot be opened by LibreOffice").WithCause(errors.New(log)).
			WithRemediation("Check that the file is whole and has no password, and that Writer, Calc and Impress are all installed.")
	}
	return d.as(to, filepath.Join(dir, made[0].Name())), nil
}

// A profile is LibreOffice's folder of settings, which serves one process at a
// time. Filling it takes as long as a conversion, so a run's inputs share them.
type profile struct{ dir string }

func (p *profile) create() error {
	user := filepath.Join(p.dir, "user")
	if err := os.MkdirAll(user, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(user, "registrymodifications.xcu"), []byte(officeSettings), 0o600)
}

// start runs LibreOffice and returns its error output.
//
// It binds a socket in /tmp that is named after the profile's path, and the
// sandbox lets it delete nothing there. So the profile moves before each start.
func (p *profile) start(ctx context.Context, r *tool.Run, args []string) (string, error) {
	moved := r.Temp("")
	if err := os.Rename(p.dir, moved); err != nil {
		return "", err
	}
	p.dir = moved
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(moved), "/")}
	var log strings.Builder
	err := r.Command(ctx, tool.Command{Engine: engine.LibreOffice, Stderr: &log, Args: append([]string{
		"-env:UserInstallation=" + location.String(), "--headless", "--norestore", "--nolockcheck",
	}, args...)})
	return log.String(), err
}
