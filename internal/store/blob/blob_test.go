package blob_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/bureauhq/bureau/internal/store/blob"
	"github.com/bureauhq/bureau/internal/store/blob/blobtest"
)

func TestFolder(t *testing.T) {
	root := filepath.Join(t.TempDir(), "not", "yet")
	store := open(t, root)
	if _, err := os.Stat(filepath.Dir(root)); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("naming the store touched the disk: %v", err)
	}
	suite(t, store)
}

func TestS3(t *testing.T) {
	server := blobtest.StartS3(t)
	store := open(t, strings.Replace(server.Location, "?", "/some/prefix/?", 1))
	suite(t, store)

	t.Run("an outage is an error, and not a missing blob", func(t *testing.T) {
		put(t, store, "outage/a", noise(10))
		server.Stop()
		if _, err := store.Open(t.Context(), "outage/a"); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Open: %v", err)
		}
		if err := store.Put(t.Context(), "outage/b", strings.NewReader("b")); err == nil {
			t.Error("Put succeeded")
		}
		server.Resume()
		put(t, store, "outage/c", noise(10))
	})
}

func TestBadLocationsKeepTheirSecret(t *testing.T) {
	for _, location := range []string{
		"gs://key:hunter2@bucket", "s3://key:hunter2@", "s3://key:hunter2@bucket?endpiont=x",
		"s3://key:hunter2@bucket?endpoint=127.0.0.1:1", "s3://key:hunter2%zz@bucket",
	} {
		if _, err := blob.New(location); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func suite(t *testing.T, store blob.Store) {
	t.Run("blobs of any size read back", func(t *testing.T) {
		for _, size := range []int{0, 1, 1 << 20, 8 << 20, 9<<20 + 7} {
			key, want := "sizes/"+strconv.Itoa(size), noise(size)
			put(t, store, key, want)
			if got, err := io.ReadAll(read(t, store, key)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("put %d bytes, read %d: %v", size, len(got), err)
			}
		}
	})
	t.Run("a reader seeks", func(t *testing.T) {
		want := noise(100_000)
		put(t, store, "seek/a", want)
		content := read(t, store, "seek/a")
		if size, err := content.Seek(0, io.SeekEnd); err != nil || size != int64(len(want)) {
			t.Fatalf("the end is at %d: %v", size, err)
		}
		for _, at := range []int64{70_000, 5, 99_990, 0} {
			got := make([]byte, 10)
			_, err := content.Seek(at, io.SeekStart)
			if _, readErr := io.ReadFull(content, got); errors.Join(err, readErr) != nil || !bytes.Equal(got, want[at:at+10]) {
				t.Errorf("at %d: %x, %v, %v", at, got, err, readErr)
			}
		}
	})
	t.Run("content that is cut short is not stored", func(t *testing.T) {
		for _, size := range []int{10, 2 << 20} {
			content := io.MultiReader(bytes.NewReader(noise(size)), iotest.ErrReader(io.ErrUnexpectedEOF))
			if err := store.Put(t.Context(), "short/"+strconv.Itoa(size), content); err == nil {
				t.Errorf("%d bytes were accepted", size)
			}
		}
		if keys := list(t, store, "short"); len(keys) > 0 {
			t.Errorf("left %v", keys)
		}
	})
	t.Run("list and delete", func(t *testing.T) {
		for _, key := range []string{"list/a/1", "list/b/2", "listless/3"} {
			put(t, store, key, noise(3))
		}
		if keys := list(t, store, "list"); !slices.Equal(keys, []string{"list/a/1", "list/b/2"}) {
			t.Errorf("listed %v", keys)
		}
		for range 2 {
			if err := store.Delete(t.Context(), "list/a/1"); err != nil {
				t.Error(err)
			}
		}
		if _, err := store.Open(t.Context(), "list/a/1"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("opened a deleted blob: %v", err)
		}
	})
}

func open(t *testing.T, location string) blob.Store {
	t.Helper()
	store, err := blob.New(location)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func put(t *testing.T, store blob.Store, key string, content []byte) {
	t.Helper()
	if err := store.Put(t.Context(), key, bytes.NewReader(content)); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, store blob.Store, key string) io.ReadSeeker {
	t.Helper()
	content, err := store.Open(t.Context(), key)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { content.Close() })
	return content
}

func list(t *testing.T, store blob.Store, folder string) (keys []string) {
	t.Helper()
	err := store.List(t.Context(), folder, func(key string, written time.Time) error {
		if time.Since(written).Abs() > time.Hour {
			t.Errorf("%s was written at %v", key, written)
		}
		keys = append(keys, key)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}
