// Package blob keeps the bytes of files, in a local folder or an S3 bucket.
package blob

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"time"
)

// A Store holds blobs under keys, which are relative paths with forward
// slashes. It is safe for concurrent use, from any number of processes, and no
// method's memory grows with the size of a blob.
type Store interface {
	// Put stores all that content yields. If it returns nil the blob is durable.
	// If it fails, the key must not be read; a crash may leave a part of the blob
	// there, which [Store.List] reports like any other. A key is put only once.
	Put(ctx context.Context, key string, content io.Reader) error
	// Open returns a blob's bytes, which can be read for as long as ctx lasts.
	// The error for a missing blob is [fs.ErrNotExist].
	Open(ctx context.Context, key string) (io.ReadSeekCloser, error)
	// Delete removes a blob, if it is there.
	Delete(ctx context.Context, key string) error
	// List calls fn for each blob whose key is within the folder, with the time
	// when it was last written. fn may delete it.
	List(ctx context.Context, folder string, fn func(key string, written time.Time) error) error
}

// New returns the store at a location, which is a folder's path or
//
//	s3://BUCKET[/PREFIX][?endpoint=URL&region=NAME]
//
// It touches neither the disk nor the network.
func New(location string) (Store, error) {
	if strings.Contains(location, "://") {
		return newBucket(location)
	}
	return &folder{root: filepath.Clean(location)}, nil
}
