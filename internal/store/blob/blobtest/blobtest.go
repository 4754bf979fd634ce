// Package blobtest gives tests a real S3 server: SeaweedFS, on loopback.
package blobtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/bureauhq/bureau/internal/test/testenv"
)

const (
	bucket    = "bureau"
	accessKey = "test"
	secretKey = "test-secret"

	startLimit = 2 * time.Minute
)

// portFlags names the ports that SeaweedFS listens on. The first is S3's.
var portFlags = []string{
	"s3.port", "s3.port.grpc", "master.port", "master.port.grpc",
	"volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc",
}

// An S3 is a server with one bucket, which lasts as long as its test.
type S3 struct {
	// Location names the bucket, with its credentials, as --blobs takes it.
	Location string

	tb       testing.TB
	weed     string
	dir      string
	ports    []int
	endpoint string
	process  *exec.Cmd
}

// StartS3 starts a server, which takes a few seconds.
func StartS3(tb testing.TB) *S3 {
	tb.Helper()
	s := &S3{tb: tb, weed: testenv.Program(tb, "weed"), dir: tb.TempDir(), ports: freePorts(tb, len(portFlags))}
	s.endpoint = "127.0.0.1:" + strconv.Itoa(s.ports[0])
	s.Location = fmt.Sprintf("s3://%s:%s@%s?endpoint=http://%s&region=us-east-1", accessKey, secretKey, bucket, s.endpoint)
	tb.Cleanup(s.Stop)
	s.Resume()
	return s
}

// Stop kills the server, as an outage would.
func (s *S3) Stop() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Resume starts a stopped server on the same address and data, and returns
// once it stores objects.
func (s *S3) Resume() {
	s.tb.Helper()
	args := []string{
		"server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=1024", "-volume.max=32", "-s3.port.iceberg=0",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	for i, flag := range portFlags {
		args = append(args, fmt.Sprintf("-%s=%d", flag, s.ports[i]))
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		s.tb.Fatal(err)
	}
	defer log.Close()
	cmd := exec.Command(s.weed, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	cmd.Env = []string{"HOME=" + s.dir, "TMPDIR=" + s.dir, "AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey}
	if err := cmd.Start(); err != nil {
		s.tb.Fatal(err)
	}
	s.process = cmd
	if err := s.await(); err != nil {
		output, _ := os.ReadFile(log.Name())
		s.tb.Fatalf("SeaweedFS did not start: %v\n%s", err, output[max(0, len(output)-4096):])
	}
}

// await tries to store an object until that works: the server listens well
// before it has anywhere to write, and gives no other sign.
func (s *S3) await() error {
	client, err := minio.New(s.endpoint, &minio.Options{
		Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: "us-east-1", MaxRetries: 1,
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.tb.Context(), startLimit)
	defer cancel()
	for {
		_ = client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{}) // it exists after an outage
		if _, err = client.PutObject(ctx, bucket, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{}); err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func freePorts(tb testing.TB, n int) []int {
	tb.Helper()
	ports := make([]int, n)
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			tb.Fatal(err)
		}
		defer listener.Close() // held until all are chosen, so that they differ
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}
