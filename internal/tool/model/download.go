package model

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

// Download fetches a language from a mirror, which serves it as <code>.traineddata,
// and installs it if it is byte for byte the one expected. Progress is told how many
// bytes have arrived.
func (s Store) Download(ctx context.Context, mirror string, l Language, progress func(int64)) error {
	return s.install(l.Code, func(out *os.File) error {
		url := strings.TrimSuffix(mirror, "/") + "/" + l.Code + extension
		return fetch(ctx, l.Code, url, part{size: l.Size, sha256: l.SHA256}, io.MultiWriter(out, &meter{report: progress}))
	})
}

// fetch copies a part of a model to out, and no more than one byte past its size.
func fetch(ctx context.Context, code, url string, p part, out io.Writer) error {
	refuse := func(problem string, cause error) error {
		if _, ofDisk := errors.AsType[*fs.PathError](cause); ofDisk {
			return cause
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return fault.Newf(fault.Failed, "The model for %s was not installed: %s.", code, problem).WithCause(cause).
			WithRemediation("Try again, or set BUREAU_MODEL_MIRROR to a mirror of tessdata_fast 4.1.0 and of the Whisper models.")
	}
	const lost = "the mirror cannot be reached, or the connection was lost"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return refuse(lost, err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return refuse(lost, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refuse(fmt.Sprintf("the mirror answered with status %d", response.StatusCode), nil)
	}
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(out, sum), io.LimitReader(response.Body, p.size+1)); err != nil {
		return refuse(lost, err)
	} else if hex.EncodeToString(sum.Sum(nil)) != p.sha256 {
		return refuse("the mirror's file does not have the expected SHA-256", nil)
	}
	return nil
}

type meter struct {
	count  int64
	report func(int64)
}

func (m *meter) Write(p []byte) (int, error) {
	m.count += int64(len(p))
	m.report(m.count)
	return len(p), nil
}

// install makes what write writes the model with a code. No reader ever sees part of one.
func (s Store) install(code string, write func(*os.File) error) error {
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.Folder, code+"-*.part")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := cmp.Or(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), s.pathOf(code))
}
