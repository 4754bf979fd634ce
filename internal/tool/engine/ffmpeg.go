package engine

var ffmpegPackages = Packages{Apt: "ffmpeg", Dnf: "ffmpeg-free", Brew: "ffmpeg"}

// FFmpeg converts audio and video.
var FFmpeg = &Engine{
	Name: "ffmpeg", VersionFlag: "-version", Packages: ffmpegPackages,
	Unlocks: "audio and video tools",
}

// FFprobe describes audio and video.
var FFprobe = &Engine{
	Name: "ffprobe", VersionFlag: "-version", Packages: ffmpegPackages,
	Unlocks: "reading audio and video",
}
