package engine

// Whisper turns speech into text.
var Whisper = &Engine{
	Name: "whisper-cli", Aliases: []string{"whisper-cpp"}, VersionFlag: "--version",
	Unlocks:  "speech to text",
	Packages: Packages{Apt: "whisper.cpp", Dnf: "whisper-cpp", Brew: "whisper-cpp"},
	Models:   true,
}
