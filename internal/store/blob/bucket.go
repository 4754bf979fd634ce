package blob

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// partSize is how much of an upload is held in memory at once. S3 takes
	// 10,000 parts, so it also bounds a blob at 78 GiB.
	partSize = 8 << 20
	// smallBlob is the most that is sent as one request. Most files are smaller,
	// and so cost neither a part's buffer nor a multipart upload's round trips.
	smallBlob = 1 << 20
	// tries is low so that an outage is reported soon: callers retry anyway.
	tries = 3
)

// bucket keeps each blob as an S3 object.
type bucket struct {
	client       *minio.Client
	name, prefix string
}

var errLocation = errors.New("a blob store is a folder or s3://BUCKET[/PREFIX][?endpoint=URL&region=NAME]")

// newBucket signs with the URL's user and password if it has them, and
// otherwise with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Its errors do not
// repeat the location, which may hold a secret.
func newBucket(location string) (Store, error) {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "s3" || u.Host == "" {
		return nil, errLocation
	}
	query := u.Query()
	for name := range query {
		if name != "endpoint" && name != "region" {
			return nil, fmt.Errorf("unknown setting %q: %w", name, errLocation)
		}
	}
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the blob store's endpoint must start with https:// or http://")
	}
	keys := credentials.NewEnvAWS()
	if secret, ok := u.User.Password(); ok {
		keys = credentials.NewStaticV4(u.User.Username(), secret, "")
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", Region: query.Get("region"), MaxRetries: tries,
	})
	if err != nil {
		return nil, fmt.Errorf("the blob store's endpoint: %w", err)
	}
	return &bucket{client: client, name: u.Host, prefix: strings.Trim(u.Path, "/")}, nil
}

func (b *bucket) object(key string) string { return path.Join(b.prefix, key) }

func (b *bucket) Put(ctx context.Context, key string, content io.Reader) error {
	head, err := io.ReadAll(io.LimitReader(content, smallBlob))
	if err != nil {
		return err
	}
	body, size := io.Reader(bytes.NewReader(head)), int64(len(head))
	if size == smallBlob {
		body, size = io.MultiReader(body, unabridged{content}), -1
	}
	_, err = b.client.PutObject(ctx, b.name, b.object(key), body, size, minio.PutObjectOptions{PartSize: partSize})
	return err
}

// unabridged keeps the S3 client from taking [io.ErrUnexpectedEOF], which is
// how a dropped upload ends, for the end of the last part.
type unabridged struct{ io.Reader }

func (u unabridged) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the content was cut short")
	}
	return n, err
}

func (b *bucket) Open(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	object, err := b.client.GetObject(ctx, b.name, b.object(key), minio.GetObjectOptions{})
	if err != nil {
		return nil, err
	}
	// GetObject sends nothing. An outage must show now, before a response starts.
	if _, err := object.Stat(); err != nil {
		_ = object.Close()
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			err = fs.ErrNotExist
		}
		return nil, fmt.Errorf("open blob %s: %w", key, err)
	}
	return object, nil
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	return b.client.RemoveObject(ctx, b.name, b.object(key), minio.RemoveObjectOptions{})
}

func (b *bucket) List(ctx context.Context, dir string, fn func(string, time.Time) error) error {
	within := b.object(dir) + "/"
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: within, Recursive: true}) {
		if object.Err != nil {
			return object.Err
		}
		if err := fn(path.Join(dir, strings.TrimPrefix(object.Key, within)), object.LastModified); err != nil {
			return err
		}
	}
	return ctx.Err()
}
