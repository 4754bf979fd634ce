package model

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A Speech is one of OpenAI's Whisper models, which knows 99 languages.
type Speech struct {
	Code, Name string
	weights    part
}

// A part is one file of a model, as its maker publishes it.
type part struct {
	name   string
	size   int64
	sha256 string
}

// Size is how many bytes are downloaded. About half as many are kept.
func (m Speech) Size() int64 { return m.weights.size }

// SpeechModels lists them, the best first.
func SpeechModels() []Speech {
	const weights = "model.safetensors"
	return []Speech{
		{"whisper-small", "Speech, the most exact", part{weights, 966995080, "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b"}},
		{"whisper-base", "Speech", part{weights, 290403936, "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"}},
		{"whisper-tiny", "Speech, the quickest", part{weights, 151061672, "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"}},
	}
}

// The parts that all of them share.
var (
	vocabulary = part{"vocab.json", 835550, "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9"}
	filters    = part{"preprocessor_config.json", 184990, "9b5cd03a36fbb8a627c64d98a5b5b126ead95a77720723944487311f0110b666"}
)

// SpeechPath returns where a model for speech is, or "" if it has not been downloaded.
func (s Store) SpeechPath(code string) string {
	if _, err := os.Stat(s.pathOf(code)); err != nil || s.Folder == "" {
		return ""
	}
	return s.pathOf(code)
}

// pathOf returns where a downloaded model of either kind belongs.
func (s Store) pathOf(code string) string {
	if strings.HasPrefix(code, "whisper-") {
		return filepath.Join(s.Folder, code+".bin")
	}
	return filepath.Join(s.Folder, code+extension)
}

// DownloadSpeech fetches a model's parts, checks each against its hash, and installs them in
// the format of whisper.cpp. A mirror serves them as <code>/<name>; without one they come
// from the maker's pages on Hugging Face.
func (s Store) DownloadSpeech(ctx context.Context, mirror string, m Speech, progress func(int64)) error {
	base := strings.TrimSuffix(mirror, "/") + "/" + m.Code + "/"
	if mirror == "" {
		base = cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co") + "/openai/" + m.Code + "/resolve/main/"
	}
	var words, mel bytes.Buffer
	return s.install(m.Code, func(out *os.File) error {
		weights, err := os.Create(out.Name() + ".part")
		if err != nil {
			return err
		}
		defer os.Remove(weights.Name())
		defer weights.Close()
		for _, p := range []struct {
			part
			to io.Writer
		}{{vocabulary, &words}, {filters, &mel}, {m.weights, io.MultiWriter(weights, &meter{report: progress})}} {
			if err := fetch(ctx, m.Code, base+p.name, p.part, p.to); err != nil {
				return err
			}
		}
		return writeGGML(out, weights, words.Bytes(), mel.Bytes())
	})
}
