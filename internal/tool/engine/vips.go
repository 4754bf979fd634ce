package engine

var vipsPackages = Packages{Apt: "libvips-tools", Dnf: "vips-tools", Brew: "vips"}

// Vips processes images.
var Vips = &Engine{
	Name: "vips", VersionFlag: "--version", Packages: vipsPackages,
	Unlocks: "faster image tools; HEIC, AVIF and SVG",
}

// VipsHeader reads an image's size without decoding it.
var VipsHeader = &Engine{
	Name: "vipsheader", VersionFlag: "--vips-version", Packages: vipsPackages,
	Unlocks: "reading HEIC, AVIF and SVG",
}
