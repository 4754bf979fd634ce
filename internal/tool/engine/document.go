package engine

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
)

// Pandoc converts between markup formats.
var Pandoc = &Engine{
	Name: "pandoc", VersionFlag: "--version",
	Unlocks:  "Markdown, HTML, DOCX and EPUB conversion",
	Packages: Packages{Apt: "pandoc", Dnf: "pandoc", Brew: "pandoc"},
	Oldest:   "2.17",
}

// LibreOffice converts Office files.
var LibreOffice = &Engine{
	Name: "soffice", VersionFlag: "--version",
	Aliases: []string{"libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice"},
	Unlocks: "Office files to PDF",
	Packages: Packages{
		Apt:  "libreoffice-writer libreoffice-calc libreoffice-impress",
		Dnf:  "libreoffice-writer libreoffice-calc libreoffice-impress",
		Brew: "libreoffice",
	},
	Reads: []string{
		"/etc/libreoffice", "/var/lib/libreoffice", "/var/spool/libreoffice",
		"/etc/passwd", "/etc/nsswitch.conf", "/etc/papersize",
	},
	Sockets: "/tmp/OSL_PIPE_*",
	Inspect: inspectLibreOffice,
}

// inspectLibreOffice looks for the parts that Linux distributions package apart.
func inspectLibreOffice(_ context.Context, path string) (lacks []Lack) {
	path, _ = filepath.EvalSymlinks(path)
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(path), name))
		return err == nil
	}
	for _, part := range [][3]string{{"swriter", "writer", "Word files"}, {"scalc", "calc", "spreadsheets"}, {"simpress", "impress", "presentations"}} {
		if name := "libreoffice-" + part[1]; runtime.GOOS == "linux" && has("soffice.bin") && !has(part[0]) {
			lacks = append(lacks, Lack{"convert " + part[2], "Run '" + InstallCommand(&Engine{Packages: Packages{Apt: name, Dnf: name}}) + "'."})
		}
	}
	return lacks
}
