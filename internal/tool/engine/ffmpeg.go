package engine

import (
	"context"
	"runtime"
	"strings"
)

var ffmpegPackages = Packages{Apt: "ffmpeg", Dnf: "ffmpeg-free", Brew: "ffmpeg-full"}

// fullBuilds lists where Homebrew keeps ffmpeg-full, which it does not put on PATH.
func fullBuilds(program string) []string {
	const keg = "/opt/ffmpeg-full/bin/"
	return []string{"/opt/homebrew" + keg + program, "/usr/local" + keg + program, "/home/linuxbrew/.linuxbrew" + keg + program}
}

// FFmpeg converts audio and video.
var FFmpeg = &Engine{
	Name: "ffmpeg", VersionFlag: "-version", Packages: ffmpegPackages, Preferred: fullBuilds("ffmpeg"),
	Unlocks: "audio and video tools",
	Oldest:  "5.1", Inspect: inspectFFmpeg,
}

// FFprobe describes audio and video.
var FFprobe = &Engine{
	Name: "ffprobe", VersionFlag: "-version", Packages: ffmpegPackages, Preferred: fullBuilds("ffprobe"),
	Unlocks: "reading audio and video",
}

// FFmpegCure says how to get a build that has every part that the tools use.
func FFmpegCure() string {
	if runtime.GOOS == "darwin" {
		return "Run 'brew install ffmpeg-full'. Bureau finds it without linking."
	}
	return "Install a full build of FFmpeg 5.1 or later, such as Debian's, Ubuntu's or RPM Fusion's ffmpeg, or Homebrew's ffmpeg-full."
}

func inspectFFmpeg(ctx context.Context, path string) (lacks []Lack) {
	lists := map[string]string{}
	for _, part := range []struct{ list, name, use string }{
		{"-encoders", "libx264", "write H.264, the usual video codec"},
		{"-encoders", "libx265", "write HEVC video"},
		{"-encoders", "libvpx-vp9", "write WebM or VP9 video"},
		{"-encoders", "libaom-av1", "write AV1 video"},
		{"-encoders", "libmp3lame", "write MP3"},
		{"-encoders", "libvorbis", "write Ogg Vorbis"},
		{"-encoders", "libopus", "write Opus, or the sound of WebM"},
		{"-encoders", "libwebp", "save frames as WebP"},
		{"-decoders", "hevc", "read HEVC video, as phones record it"},
		{"-filters", "zscale", "convert HDR video, as iPhones record it"},
		{"-filters", "subtitles", "burn in subtitles"},
	} {
		if _, asked := lists[part.list]; !asked {
			list, err := ask(ctx, path, "-hide_banner", part.list)
			if err != nil {
				return []Lack{{"list its codecs, so it may not run at all", FFmpegCure()}}
			}
			lists[part.list] = list
		}
		if !strings.Contains(lists[part.list], " "+part.name+"  ") {
			lacks = append(lacks, Lack{part.use + " (no " + part.name + ")", FFmpegCure()})
		}
	}
	return lacks
}
