package engine

var popplerPackages = Packages{Apt: "poppler-utils", Dnf: "poppler-utils", Brew: "poppler"}

// QPDF repairs PDFs.
var QPDF = &Engine{
	Name: "qpdf", VersionFlag: "--version",
	Unlocks:  "repair of damaged PDFs",
	Packages: Packages{Apt: "qpdf", Dnf: "qpdf", Brew: "qpdf"},
	Reads:    []string{"/etc/gnutls", "/etc/crypto-policies"},
}

// PDFToText is Poppler's text extractor.
var PDFToText = &Engine{
	Name: "pdftotext", VersionFlag: "-v", Packages: popplerPackages,
	Unlocks: "text from PDFs", Oldest: "21.03",
}

// PDFToPPM is Poppler's page renderer.
var PDFToPPM = &Engine{
	Name: "pdftoppm", VersionFlag: "-v", Packages: popplerPackages,
	Unlocks: "PDF pages as images", Oldest: "21.03",
}

// Ghostscript rewrites PDFs.
var Ghostscript = &Engine{
	Name: "gs", Aliases: []string{"gswin64c"}, VersionFlag: "--version",
	Unlocks:  "PDF compression",
	Packages: Packages{Apt: "ghostscript", Dnf: "ghostscript", Brew: "ghostscript"},
	Reads:    []string{"/etc/ghostscript", "/var/lib/ghostscript", "/etc/papersize"},
}
