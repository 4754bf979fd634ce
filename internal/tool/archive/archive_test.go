package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

var sample = tree{"PKG-INFO": "one", "docs/Résumé 50%[1].pdf": "two", "docs/old/-c.txt": ""}

func TestReadsEachFormatByItsContent(t *testing.T) {
	for format, data := range map[string][]byte{"zip": sample.zip(), "tar": sample.tar(), "tar.gz": gzipped(sample.tar()), "rar": sample.rar()} {
		input := one(t, "download.bin", data)
		holds(t, tooltest.Run(t, extractTool(), input), sample)
		list := tooltest.Infos[Listing](t, tooltest.Run(t, listTool(), with(input, "limit", 2)))[0]
		if want := (Totals{"download.bin", format, 3, 6}); list.Totals != want || len(list.Entries) != 2 {
			t.Errorf("got %+v, want %+v and 2 entries", list, want)
		}
	}
	lone := one(t, "notes.txt.gz", gzipped([]byte("plain")))
	holds(t, tooltest.Run(t, extractTool(), lone), tree{"notes.txt": "plain"})
	if e := tooltest.Infos[Listing](t, tooltest.Run(t, listTool(), lone))[0].Entries[0]; e.Path != "notes.txt" || e.Bytes != 5 {
		t.Errorf("got %+v", e)
	}
}

func TestPasswords(t *testing.T) {
	dir, secret := t.TempDir(), tooltest.Write(t, "a.txt", []byte(strings.Repeat("hush ", 20)))
	for name, flag := range map[string]string{"names.7z": "-mhe=on", "stored.7z": "-mx=0", "a.zip": "-mx=1", "aes.zip": "-mem=AES256", "short.zip": "-mem=AES128"} {
		path := filepath.Join(dir, name)
		run(t, "7z", "a", "-pright", flag, path, secret)
		input := tooltest.Params{"input": []string{path}}
		holds(t, tooltest.Run(t, extractTool(), with(input, "password", "right")), tree{"a.txt": strings.Repeat("hush ", 20)})
		for _, params := range []tooltest.Params{input, with(input, "password", "wrong")} {
			if e := tooltest.Fail(t, extractTool(), params, fault.InvalidInput); !strings.Contains(e.Summary(), "password") {
				t.Errorf("%s: %v", name, &e)
			}
		}
	}
}

func TestNothingLandsOutside(t *testing.T) {
	outward := tree{"../../up": "1", "/root": "2", `..\..\win`: "3", `C:\drive`: "4", "a/../../mid": "5"}
	holds(t, tooltest.Run(t, extractTool(), one(t, "a.zip", outward.zip())),
		tree{"up": "1", "root": "2", "win": "3", "drive": "4", "mid": "5"}, "put inside it: 5")

	private := tooltest.Write(t, "private", []byte("private"))
	linked := tree{"out/through": "6", "lib/real": "7"}.tar(
		tar.Header{Name: "out", Typeflag: tar.TypeSymlink, Linkname: filepath.Dir(private)},
		tar.Header{Name: "soft", Typeflag: tar.TypeSymlink, Linkname: "../../../../.." + private},
		tar.Header{Name: "hard", Typeflag: tar.TypeLink, Linkname: private},
		tar.Header{Name: "pipe", Typeflag: tar.TypeFifo},
		tar.Header{Name: "lib/alias", Typeflag: tar.TypeSymlink, Linkname: "real"},
		tar.Header{Name: "bin/twin", Typeflag: tar.TypeLink, Linkname: "./lib/real"},
	)
	holds(t, tooltest.Run(t, extractTool(), one(t, "a.tar", linked)),
		tree{"out/through": "6", "lib/real": "7", "lib/alias": "7", "bin/twin": "7"}, "left out: 4")
}

func TestLimits(t *testing.T) {
	// Its content is not deflate data, so only a refusal before reading gives the limit.
	var huge bytes.Buffer
	w := zip.NewWriter(&huge)
	for _, name := range []string{"a", "b"} {
		must(must(w.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, CompressedSize64: 1, UncompressedSize64: 600 << 20})).Write([]byte{0xff}))
	}
	must(0, w.Close())
	crowd := tree{}
	for i := range maxEntries + 1 {
		crowd[strconv.Itoa(i)+"/"] = ""
	}
	zeros := string(make([]byte, 600))
	twin := tar.Header{Name: "b", Typeflag: tar.TypeSymlink, Linkname: "a"}
	for _, params := range []tooltest.Params{
		one(t, "huge.zip", huge.Bytes()),
		one(t, "crowd.zip", crowd.zip()),
		with(one(t, "a.tgz", gzipped(tree{"a": zeros, "b": zeros}.tar())), "max_bytes", 1000),
		with(one(t, "links.tar", tree{"a": zeros}.tar(twin)), "max_bytes", 1000),
		with(one(t, "a.gz", gzipped([]byte(zeros+zeros))), "max_bytes", 1000),
	} {
		if result, err := tooltest.Try(t, extractTool(), params); !errors.Is(err, fault.LimitExceeded) || len(result.Files) > 0 {
			t.Errorf("%v: %v, %d files", params, err, len(result.Files))
		}
	}
	tooltest.Run(t, extractTool(), with(one(t, "a.zip", tree{"a": zeros}.zip()), "max_bytes", 600))
}

func TestDamageIsFound(t *testing.T) {
	lastByte := gzipped(sample.tar())
	lastByte[len(lastByte)-5] ^= 1
	for name, data := range map[string][]byte{
		"a.tgz": lastByte,
		"a.tar": tree{"a": strings.Repeat("x", 2000)}.tar()[:1500],
		"a.rar": bytes.Replace(sample.rar(), []byte("two"), []byte("twa"), 1),
	} {
		if e := tooltest.Fail(t, extractTool(), one(t, name, data), fault.InvalidInput); !strings.Contains(e.Message, "'"+name+"' is damaged") {
			t.Error(&e)
		}
	}
}

func TestLegacyNames(t *testing.T) {
	// The second byte of 表 and of ソ is a backslash.
	for encoding, c := range map[string][2]string{
		"cp932": {"表/ソフト.txt", must(japanese.ShiftJIS.NewEncoder().String(`表\ソフト.txt`))},
		"cp866": {"Отчёт.txt", must(charmap.CodePage866.NewEncoder().String("Отчёт.txt"))},
	} {
		input := one(t, "a.zip", tree{c[1]: "x"}.zip())
		holds(t, tooltest.Run(t, extractTool(), with(input, "encoding", encoding)), tree{c[0]: "x"})
	}
	western := one(t, "a.zip", tree{"caf\x82": "x"}.zip())
	holds(t, tooltest.Run(t, extractTool(), western), tree{"café": "x"}, "'encoding'")
	tooltest.Fail(t, listTool(), with(western, "encoding", "klingon"), fault.InvalidInput)

	var out bytes.Buffer
	w := zip.NewWriter(&out)
	field := binary.LittleEndian.AppendUint32([]byte{0x75, 0x70, 7, 0, 1}, crc32.ChecksumIEEE([]byte("\x9f")))
	must(w.CreateHeader(&zip.FileHeader{Name: "\x9f", Extra: append(field, "Я"...)}))
	must(0, w.Close())
	holds(t, tooltest.Run(t, extractTool(), one(t, "a.zip", out.Bytes())), tree{"Я": ""})
}

func TestIncludeAndSeveralInputs(t *testing.T) {
	input := []string{tooltest.Write(t, "a.zip", sample.zip()), tooltest.Write(t, "a.tar.gz", gzipped(sample.tar()))}
	holds(t, tooltest.Run(t, extractTool(), tooltest.Params{"input": input, "include": []string{"PKG*", "docs/old/"}}),
		tree{"a/PKG-INFO": "one", "a/docs/old/-c.txt": "", "a-2/PKG-INFO": "one", "a-2/docs/old/-c.txt": ""})
	tooltest.Fail(t, extractTool(), tooltest.Params{"input": input, "include": []string{"*.jpg"}}, fault.InvalidInput)
}

func TestCreate(t *testing.T) {
	input := []string{tooltest.Write(t, "Résumé.txt", []byte("one")), tooltest.Write(t, "Résumé.txt", []byte("two"))}
	for _, format := range []string{"zip", "tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst"} {
		t.Run(format, func(t *testing.T) {
			made := tooltest.Run(t, createTool(), tooltest.Params{"input": input, "format": format}).Files[0]
			holds(t, tooltest.Run(t, extractTool(), one(t, made.Name, tooltest.Read(t, made.Path))), tree{"Résumé.txt": "one", "Résumé-2.txt": "two"})
			reader, flag := "tar", "-xOf"
			switch format {
			case "zip":
				reader, flag = "unzip", "-p"
			case "tar.zst":
				return // few machines have a tar that reads it
			}
			if got := run(t, reader, flag, made.Path, "Résumé-2.txt"); got != "two" || made.Name != "archive."+format {
				t.Errorf("%s holds %q", made.Name, got)
			}
		})
	}
	params := tooltest.Params{"input": input, "paths": []string{"cv", "cv/b.txt"}}
	made := tooltest.Run(t, createTool(), params).Files[0]
	holds(t, tooltest.Run(t, extractTool(), tooltest.Params{"input": []string{made.Path}}), tree{"cv-2": "one", "cv/b.txt": "two"})
	tooltest.Fail(t, createTool(), with(params, "paths", []string{"a", "../b"}), fault.InvalidInput)
}

func TestALockedZipOpensInAnotherProgram(t *testing.T) {
	text := strings.Repeat("hush ", 5000)
	input := []string{tooltest.Write(t, "a.txt", []byte(text)), tooltest.Write(t, "empty", nil)}
	path := tooltest.Run(t, createTool(), tooltest.Params{"input": input, "password": "right"}).Files[0].Path
	if out, err := exec.CommandContext(t.Context(), testenv.Program(t, "7z"), "x", "-so", "-pright", path).Output(); err != nil || string(out) != text {
		t.Errorf("7z gives %d bytes: %v", len(out), err)
	}
	if exec.CommandContext(t.Context(), "7z", "t", "-pwrong", path).Run() == nil {
		t.Error("a wrong password opens it")
	}
}
