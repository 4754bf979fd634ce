package engine

// WeasyPrint lays out HTML with its CSS.
var WeasyPrint = &Engine{
	Name: "weasyprint", VersionFlag: "--version",
	Unlocks:  "HTML to PDF with its CSS",
	Packages: Packages{Apt: "weasyprint", Dnf: "weasyprint", Brew: "weasyprint"},
	// Python finds a library by its short name through ldconfig.
	Reads: []string{"/sbin/ldconfig"},
}
