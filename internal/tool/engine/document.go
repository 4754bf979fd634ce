package engine

// Pandoc converts between markup formats.
var Pandoc = &Engine{
	Name: "pandoc", VersionFlag: "--version",
	Unlocks:  "Markdown, HTML, DOCX and EPUB conversion",
	Packages: Packages{Apt: "pandoc", Dnf: "pandoc", Brew: "pandoc"},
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
}
