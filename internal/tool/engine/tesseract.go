package engine

// Tesseract reads text in images.
var Tesseract = &Engine{
	Name: "tesseract", VersionFlag: "--version", Oldest: "5.0",
	Unlocks:  "OCR of images and PDFs",
	Packages: Packages{Apt: "tesseract-ocr", Dnf: "tesseract", Brew: "tesseract"},
	// Pages run side by side, which is faster than Tesseract's own threads.
	Env:    []string{"OMP_THREAD_LIMIT=1"},
	Models: true,
}
