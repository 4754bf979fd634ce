package audio

import (
	"context"
	"maps"
	"net/http"
	"os"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/ffmpeg"
)

type tagsInput struct {
	Recordings
	Title   string   `json:"title" is:"max=1000" doc:"The title."`
	Artist  string   `json:"artist" is:"max=1000" doc:"The artist."`
	Album   string   `json:"album" is:"max=1000" doc:"The album."`
	Date    string   `json:"date" is:"max=20" doc:"The year, or the date."`
	Track   string   `json:"track" is:"max=20" doc:"Its number, such as 3 or 3/12."`
	Genre   string   `json:"genre" is:"max=200" doc:"The genre."`
	Comment string   `json:"comment" is:"max=5000" doc:"A comment."`
	Remove  []string `json:"remove" is:"max=10,enum=title|artist|album|date|track|genre|comment|cover|all" doc:"The tags to take away."`
	Cover   *op.File `json:"cover" doc:"A JPEG or PNG, for MP3, M4A and FLAC."`
}

// Tagged is the tags that an output has.
type Tagged struct {
	Name string            `json:"name"`
	Tags map[string]string `json:"tags"`
}

func tagsTool() *op.Operation {
	return op.Tool(op.Spec{
		ID: "audio.tags", Summary: "Set or remove the tags and the cover of recordings.", Description: "The sound is copied as it is. audio.info shows the tags.",
		Example: `{"input": ["talk.mp3"], "title": "Opening", "artist": "Ana Ruiz"}`,
	}, func(ctx context.Context, r *tool.Run, in tagsInput) (tool.Infos[Tagged], error) {
		return each(ctx, r, in.Input, in.tag)
	})
}

func (in tagsInput) given() map[string]string {
	tags := map[string]string{"title": in.Title, "artist": in.Artist, "album": in.Album, "date": in.Date, "track": in.Track, "genre": in.Genre, "comment": in.Comment}
	maps.DeleteFunc(tags, func(name, value string) bool { return value == "" && !slices.Contains(in.Remove, name) })
	return tags
}

// Validate implements [op.Validator].
func (in tagsInput) Validate() error {
	if len(in.given())+len(in.Remove) == 0 && in.Cover == nil {
		return fault.InvalidParam("title", "is required unless another tag, 'cover' or 'remove' is given")
	}
	return nil
}

func (in tagsInput) tag(ctx context.Context, r *tool.Run, src *ffmpeg.Source) (Tagged, error) {
	format := Format(src.Format())
	if encoders[format].codec == "" || src.Video != nil {
		return Tagged{}, tool.BadInput(src, "is not an MP3, M4A, Ogg, Opus, FLAC or WAV recording").WithRemediation("Use audio.convert on it first.")
	}
	pass, err := in.withCover(src, format)
	if err != nil {
		return Tagged{}, err
	}
	level := "-metadata"
	if src.Container == "ogg" { // whose tags belong to its track
		level = "-metadata:s:a:0"
	} else if format == "mp3" {
		pass = pass.With("-id3v2_version", "3")
	}
	if slices.Contains(in.Remove, "all") {
		pass = pass.With("-map_metadata", "-1")
	}
	for name, value := range in.given() {
		pass = pass.With(level, name+"="+value)
	}
	made, err := pass.With("-c", "copy").Write(ctx, r, src, r.Output(tool.Stem(src.Name)+"."+string(format)))
	if err != nil {
		return Tagged{}, err
	}
	for name, value := range in.given() {
		if value != "" && made.Tags[name] == "" {
			r.Warnf("The format %s has no place for the tag %s.", format, name)
		}
	}
	return Tagged{src.Name, made.Tags}, nil
}

// withCover returns the start of a pass that has the sound, and the cover that it is to have.
func (in tagsInput) withCover(src *ffmpeg.Source, format Format) (ffmpeg.Pass, error) {
	pass := src.Whole()
	if in.Cover == nil {
		if pass = pass.With("-map", "0:a"); src.Cover != nil && !slices.Contains(in.Remove, "cover") && !slices.Contains(in.Remove, "all") {
			pass = pass.With("-map", src.Cover.Of(0))
		}
		return pass, nil
	}
	picture, err := os.ReadFile(in.Cover.Path)
	reader := map[string]string{"image/jpeg": "jpeg_pipe", "image/png": "png_pipe"}[http.DetectContentType(picture)]
	if err == nil && (reader == "" || !encoders[format].cover) {
		err = fault.InvalidParam("cover", "must be a JPEG or a PNG, and goes only into MP3, M4A and FLAC")
	}
	return pass.With("-f", reader, "-i", in.Cover.Path, "-map", "0:a", "-map", "1:0", "-disposition:v", "attached_pic"), err
}
