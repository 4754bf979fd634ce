package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// videoRace compresses ten seconds of 720p.
func (b *bench) videoRace() race {
	const frames = 300
	clip := b.path("clip.mp4")
	ffmpeg := func(ctx context.Context, before string, path string, after ...string) error {
		return do(ctx, nil, "ffmpeg", append(append(strings.Fields("-v error "+before), path), after...)...)
	}
	return race{
		work: "`video.compress`, 10 s of 720p", rival: "`ffmpeg`",
		prepare: func(ctx context.Context) error {
			return ffmpeg(ctx, "-f lavfi -i testsrc2=size=1280x720:rate=30 -f lavfi -i sine -t 10 -preset ultrafast -crf 12 -pix_fmt yuv420p", clip)
		},
		ours: func(ctx context.Context, out string) error {
			return do(ctx, nil, b.bureau, "video", "compress", clip, "-o", filepath.Join(out, "a.mp4"))
		},
		theirs: func(ctx context.Context, out string) error {
			settings := strings.Fields("-c:v libx264 -preset medium -crf 28 -c:a aac -b:a 48k -movflags +faststart")
			return ffmpeg(ctx, "-i", clip, append(settings, filepath.Join(out, "a.mp4"))...)
		},
		check: func(ctx context.Context, out string) error {
			count, err := output(ctx, nil, "ffprobe", "-v", "error", "-select_streams", "v", "-show_entries", "stream=nb_frames", "-of", "csv=p=0", filepath.Join(out, "a.mp4"))
			if err != nil || strings.TrimSpace(string(count)) != strconv.Itoa(frames) {
				return errors.Join(err, fmt.Errorf("%s frames came out, not %d", count, frames))
			}
			return nil
		},
	}
}

// audioRace encodes ten minutes of sound.
func (b *bench) audioRace() race {
	sound := b.path("sound.flac")
	return race{
		work: "`audio.convert`, 10 min to MP3", rival: "`ffmpeg`",
		prepare: func(ctx context.Context) error {
			return do(ctx, nil, "ffmpeg", "-v", "error", "-f", "lavfi", "-i", "anoisesrc=d=600:c=pink", sound)
		},
		ours: func(ctx context.Context, out string) error {
			return do(ctx, nil, b.bureau, "audio", "convert", sound, "--bitrate", "128", "-o", filepath.Join(out, "a.mp3"))
		},
		theirs: func(ctx context.Context, out string) error {
			return do(ctx, nil, "ffmpeg", "-v", "error", "-i", sound, "-b:a", "128k", filepath.Join(out, "a.mp3"))
		},
		check: func(_ context.Context, out string) error {
			info, err := os.Stat(filepath.Join(out, "a.mp3"))
			if err == nil && info.Size()/100_000 != 96 {
				err = fmt.Errorf("it has %d bytes, not 9.6 MB", info.Size())
			}
			return err
		},
	}
}

const scanPages, scanLines = 20, 20

// ocrRace reads a scan. The bare engines are given every core too, a page at a
// time, and are spared joining their pages into one PDF.
func (b *bench) ocrRace() race {
	scan := b.path("scan.pdf")
	return race{
		work: "`pdf.ocr`, 20 pages", rival: "`pdftoppm` and `tesseract`",
		prepare: func(ctx context.Context) error {
			pages := fmt.Sprintf(`/Helvetica findfont 12 scalefont setfont %d { 1 1 %d { 72 exch -24 mul 750 add moveto
				(The invoice for this month is payable within thirty days of delivery.) show } for showpage } repeat`, scanPages, scanLines)
			return do(ctx, nil, "gs", "-q", "-sDEVICE=pdfimage8", "-r200", "-o", scan, "-c", pages)
		},
		ours: func(ctx context.Context, out string) error {
			return do(ctx, nil, b.bureau, "pdf", "ocr", scan, "-o", filepath.Join(out, "a.pdf"))
		},
		theirs: func(ctx context.Context, out string) error {
			var pages errgroup.Group
			pages.SetLimit(runtime.NumCPU())
			for page := 1; page <= scanPages; page++ {
				pages.Go(func() error { return readPage(ctx, scan, strconv.Itoa(page), out) })
			}
			return pages.Wait()
		},
		check: func(ctx context.Context, out string) error {
			paths, _ := filepath.Glob(filepath.Join(out, "*.pdf"))
			found := 0
			for _, path := range paths {
				text, err := output(ctx, nil, "pdftotext", path, "-")
				if found += bytes.Count(text, []byte("payable")); err != nil {
					return err
				}
			}
			if found != scanPages*scanLines {
				return fmt.Errorf("%d of %d lines were read", found, scanPages*scanLines)
			}
			return nil
		},
	}
}

func readPage(ctx context.Context, scan, page, out string) error {
	stem := filepath.Join(out, page)
	defer os.Remove(stem + ".pgm")
	if err := do(ctx, nil, "pdftoppm", "-gray", "-r", "300", "-f", page, "-l", page, "-singlefile", scan, stem); err != nil {
		return err
	}
	return do(ctx, []string{"OMP_THREAD_LIMIT=1"}, "tesseract", stem+".pgm", stem, "--dpi", "300", "-c", "textonly_pdf=1", "txt", "pdf")
}
