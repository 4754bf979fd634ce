package engine

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"strings"
)

var vipsPackages = Packages{Apt: "libvips-tools", Dnf: "vips-tools", Brew: "vips"}

// Vips processes images.
var Vips = &Engine{
	Name: "vips", VersionFlag: "--version", Packages: vipsPackages,
	Unlocks: "faster image tools; HEIC, AVIF and SVG",
	Oldest:  "8.12", Inspect: inspectVips,
}

// VipsHeader reads an image's size without decoding it.
var VipsHeader = &Engine{
	Name: "vipsheader", VersionFlag: "--vips-version", Packages: vipsPackages,
	Unlocks: "reading HEIC, AVIF and SVG",
}

// Tiny images, since only decoding one shows whether libheif has the codec.
var (
	//go:embed black.heic
	blackHEIC []byte
	//go:embed black.avif
	blackAVIF []byte
)

// VipsCure says how to get the codec that reads or writes heic, avif or svg.
func VipsCure(format string, write bool) string {
	readers := map[string]Packages{
		"heic": {Apt: "libheif-plugin-libde265", Dnf: "vips-heif libheif-freeworld", Brew: "vips"},
		"avif": {Apt: "libheif-plugin-dav1d", Dnf: "vips-heif", Brew: "vips"},
		"svg":  vipsPackages,
	}
	packages := readers[format]
	if write {
		packages.Apt = map[string]string{"heic": "libheif-plugin-x265", "avif": "libheif-plugin-aomenc"}[format]
	}
	return "Run '" + InstallCommand(&Engine{Packages: packages}) + "'."
}

func inspectVips(ctx context.Context, path string) (lacks []Lack) {
	dir, err := os.MkdirTemp("", "bureau-doctor-")
	if err != nil {
		return nil
	}
	defer os.RemoveAll(dir)
	samples := map[string][]byte{"heic": blackHEIC, "avif": blackAVIF, "svg": []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16"/>`)}
	for _, format := range []string{"heic", "avif", "svg"} {
		file := filepath.Join(dir, "black."+format)
		if os.WriteFile(file, samples[format], 0o600) != nil {
			return lacks
		}
		if _, err := ask(ctx, path, "avg", file); err != nil {
			lacks = append(lacks, Lack{"read " + strings.ToUpper(format) + " images", VipsCure(format, false)})
		}
		if format == "svg" {
			continue
		}
		if _, err := ask(ctx, path, "black", file, "16", "16", "--bands", "3"); err != nil {
			lacks = append(lacks, Lack{"write " + strings.ToUpper(format) + " images", VipsCure(format, true)})
		}
	}
	return lacks
}
