package model

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

// Download fetches a model from a mirror, which serves it as <code>.traineddata,
// and installs it if it is byte for byte the one expected. No reader ever sees
// part of a model. Progress is told how many bytes have arrived.
func (s Store) Download(ctx context.Context, mirror string, l Language, progress func(int64)) error {
	data, err := fetch(ctx, strings.TrimSuffix(mirror, "/")+"/"+l.Code+extension, l.Size, progress)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	problem := ""
	if status, refused := errors.AsType[refusal](err); refused {
		problem = status.Error()
	} else if err != nil {
		problem = "the mirror cannot be reached, or the connection was lost"
	} else if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != l.SHA256 {
		problem = "the mirror's file does not have the expected SHA-256"
	}
	if problem != "" {
		return fault.Newf(fault.Failed, "The model for %s was not installed: %s.", l.Code, problem).WithCause(err).
			WithRemediation("Try again, or set BUREAU_MODEL_MIRROR to a mirror of tessdata_fast 4.1.0.")
	}
	return s.install(l.Code, data)
}

// A refusal is a mirror's HTTP status.
type refusal int

func (r refusal) Error() string { return fmt.Sprintf("the mirror answered with status %d", int(r)) }

// fetch reads a file of a few megabytes, and no more than one byte past its size.
func fetch(ctx context.Context, url string, size int64, progress func(int64)) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, refusal(response.StatusCode)
	}
	return io.ReadAll(io.TeeReader(io.LimitReader(response.Body, size+1), &meter{report: progress}))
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

func (s Store) install(code string, data []byte) error {
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.Folder, code+"-*.part")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), filepath.Join(s.Folder, code+extension))
}
