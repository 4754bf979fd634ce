package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

func TestDeclarations(t *testing.T) { tooltest.Declarations(t, Tools()) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A tree maps paths to contents.
type tree map[string]string

func (files tree) zip() []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(io.WriteString(must(w.Create(name)), files[name]))
	}
	must(0, w.Close())
	return out.Bytes()
}

func (files tree) tar(more ...tar.Header) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, header := range more {
		must(0, w.WriteHeader(&header))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		must(io.WriteString(w, files[name]))
	}
	must(0, w.Close())
	return out.Bytes()
}

// rar stores the files in the RAR 5 format, which no free program writes. Sizes
// and names must be under 100 bytes.
func (files tree) rar() []byte {
	out := []byte("Rar!\x1a\x07\x01\x00")
	block := func(header []byte) {
		header = append([]byte{byte(len(header))}, header...)
		out = append(binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(header)), header...)
	}
	block([]byte{1, 0, 0})
	for name, content := range files {
		size := byte(len(content))
		header := binary.LittleEndian.AppendUint32([]byte{2, 2, size, 4, size, 0}, crc32.ChecksumIEEE([]byte(content)))
		block(append(append(header, 0, 0, byte(len(name))), name...))
		out = append(out, content...)
	}
	block([]byte{5, 0, 0})
	return out
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Env = append(cmd.Environ(), "LC_ALL=C.UTF-8")
	return string(must(cmd.Output()))
}

func one(t *testing.T, name string, data []byte) tooltest.Params {
	return tooltest.Params{"input": []string{tooltest.Write(t, name, data)}}
}

func with(params tooltest.Params, name string, value any) tooltest.Params {
	params = maps.Clone(params)
	params[name] = value
	return params
}

// holds checks a result's files, and that there is one warning with each phrase.
func holds(t *testing.T, result op.JobResult, want tree, warnings ...string) {
	t.Helper()
	got := tree{}
	for _, file := range result.Files {
		got[file.Name] = string(tooltest.Read(t, file.Path))
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.EqualFunc(result.Warnings, warnings, strings.Contains) {
		t.Errorf("warnings are %q, want %q", result.Warnings, warnings)
	}
}
