package main

import (
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// A race is one job done by a command of Bureau's and by a bare engine.
type race struct {
	work, rival string
	// prepare, if not nil, makes the input.
	prepare func(context.Context) error
	// ours and theirs write their outputs into an empty folder.
	ours, theirs func(ctx context.Context, out string) error
	// check says what is wrong with the outputs of either.
	check func(ctx context.Context, out string) error
	// laps is how many turns each has in a round.
	laps int
}

func (b *bench) measureCommands(ctx context.Context) error {
	heading("Command", "Median", "p99")
	for _, argument := range []string{"version", "--help"} {
		var times []time.Duration
		for range 20 * b.rounds {
			began := time.Now()
			if _, err := output(ctx, nil, b.bureau, argument); err != nil {
				return err
			}
			times = append(times, time.Since(began))
		}
		row("`bureau "+argument+"`", milliseconds(quantile(times, 0.5)), milliseconds(quantile(times, 0.99)))
	}
	races, err := b.imageRaces()
	if err != nil {
		return err
	}
	if b.photo != "" {
		served, stop, err := b.servedPhotoRace(ctx, races[0])
		if err != nil {
			return err
		}
		defer stop()
		races = append(races, served)
	}
	heading("Work", "Bureau", "Engine", "Its time", "Ratio")
	for _, r := range append(races, b.videoRace(), b.audioRace(), b.ocrRace()) {
		if !b.wants(r.work) {
			continue
		}
		if err := b.runRace(ctx, r); err != nil {
			return fmt.Errorf("%s: %w", r.work, err)
		}
	}
	return nil
}

// runRace alternates between the two, after a turn each that warms the caches.
func (b *bench) runRace(ctx context.Context, r race) error {
	if r.prepare != nil {
		if err := r.prepare(ctx); err != nil {
			return err
		}
	}
	var times [2][]time.Duration
	for range 1 + b.rounds*max(r.laps, 1) {
		for i, runner := range []func(context.Context, string) error{r.ours, r.theirs} {
			out, err := os.MkdirTemp(b.dir, "out")
			if err != nil {
				return err
			}
			began := time.Now()
			if err := runner(ctx, out); err != nil {
				return err
			}
			times[i] = append(times[i], time.Since(began))
			if err := r.check(ctx, out); err != nil {
				return err
			}
		}
	}
	ours, theirs := quantile(times[0][1:], 0.5), quantile(times[1][1:], 0.5)
	row(r.work, milliseconds(ours), r.rival, milliseconds(theirs), fmt.Sprintf("%.2f×", ours.Seconds()/theirs.Seconds()))
	return nil
}

func do(ctx context.Context, variables []string, program string, args ...string) error {
	_, err := output(ctx, variables, program, args...)
	return err
}

const photoWidth = 1600

func (b *bench) imageRaces() ([]race, error) {
	if b.photo == "" {
		return nil, nil
	}
	photo, err := os.ReadFile(b.photo)
	if err != nil {
		return nil, err
	}
	var copies []string
	for i := range 24 {
		copies = append(copies, b.path(fmt.Sprintf("photo%d.jpg", i)))
		if err := os.WriteFile(copies[i], photo, 0o600); err != nil {
			return nil, err
		}
	}
	width := strconv.Itoa(photoWidth)
	resize := func(inputs []string, variables ...string) func(context.Context, string) error {
		return func(ctx context.Context, out string) error {
			return do(ctx, variables, b.bureau, slices.Concat([]string{"image", "resize", "--width", width, "--quality", "85", "-o", out}, inputs)...)
		}
	}
	return []race{{
		work: "One photo to 1600 px", rival: "`vips thumbnail`", laps: 5, check: photos(1), ours: resize(copies[:1]),
		theirs: func(ctx context.Context, out string) error {
			return do(ctx, nil, "vips", "thumbnail", copies[0], filepath.Join(out, "a.jpg[Q=85]"), width)
		},
	}, {
		work: "One photo without `vips`", rival: "ImageMagick", laps: 3, check: photos(1), ours: resize(copies[:1], "BUREAU_ENGINE_VIPS="+b.path("absent")),
		theirs: func(ctx context.Context, out string) error {
			return do(ctx, nil, "convert", copies[0], "-resize", width, "-quality", "85", filepath.Join(out, "a.jpg"))
		},
	}, {
		work: "24 photos", rival: "`vipsthumbnail`", check: photos(len(copies)), ours: resize(copies),
		theirs: func(ctx context.Context, out string) error {
			return do(ctx, nil, "vipsthumbnail", append([]string{"--size", width, "-o", filepath.Join(out, "%s.jpg[Q=85]")}, copies...)...)
		},
	}}, nil
}

// servedPhotoRace is the race of one photo, which a running server holds. Bureau's time
// is from the request until the result has been downloaded.
func (b *bench) servedPhotoRace(ctx context.Context, r race) (_ race, stop func(), err error) {
	s := store{b.bureau, []string{"BUREAU_DATA_DIR=" + b.path("photos")}}
	var photo struct{ ID string }
	header, err := s.header(ctx)
	if err != nil {
		return r, nil, err
	}
	content, err := os.ReadFile(b.photo)
	if err != nil {
		return r, nil, err
	}
	server, err := s.serve(ctx, b.path("photos.log"))
	if err != nil {
		return r, nil, err
	}
	if err := server.call(ctx, http.MethodPost, "/v1/files?name=a.jpg", bearer(header), string(content), &struct{ Data any }{&photo}); err != nil {
		server.stop()
		return r, nil, err
	}
	r.work, r.ours = "One photo through a server", func(ctx context.Context, out string) error {
		var job struct {
			Result struct{ Files [1]struct{ ID string } }
		}
		run := fmt.Sprintf(`{"params":{"input":[%q],"width":%d,"quality":85}}`, photo.ID, photoWidth)
		if err := server.call(ctx, http.MethodPost, "/v1/tools/image.resize/run", bearer(header), run, &struct{ Data any }{&job}); err != nil {
			return err
		}
		resized, err := server.fetch(ctx, http.MethodGet, "/v1/files/"+job.Result.Files[0].ID+"/content", bearer(header), "")
		return errors.Join(err, os.WriteFile(filepath.Join(out, "a.jpg"), resized, 0o600))
	}
	return r, server.stop, nil
}

// photos returns the check for a number of resized JPEGs.
func photos(count int) func(context.Context, string) error {
	return func(_ context.Context, out string) error {
		paths, _ := filepath.Glob(filepath.Join(out, "*.jpg"))
		if len(paths) != count {
			return fmt.Errorf("%d photos came out, not %d", len(paths), count)
		}
		for _, path := range paths {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			config, err := jpeg.DecodeConfig(file)
			if file.Close(); err != nil || config.Width != photoWidth {
				return fmt.Errorf("%s is %d pixels wide: %w", path, config.Width, err)
			}
		}
		return nil
	}
}
