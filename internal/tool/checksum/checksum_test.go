package checksum

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

// The published sums of "abc".
var abc = map[string]string{
	"sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
	"sha512": "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f",
	"sha384": "cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed8086072ba1e7cc2358baeca134c825a7",
	"sha1":   "a9993e364706816aba3e25717850c26c9cd0d89d",
	"md5":    "900150983cd24fb0d6963f7d28e17f72",
	"crc32":  "352441c2",
}

func TestEveryAlgorithm(t *testing.T) {
	input := []string{tooltest.Write(t, "a.txt", []byte("abc"))}
	for algorithm, sum := range abc {
		want := Sum{"a.txt", algorithm, sum, 3}
		computed := tooltest.Run(t, computeTool(), tooltest.Params{"input": input, "algorithm": algorithm})
		verified := tooltest.Run(t, verifyTool(), tooltest.Params{"input": input, "expected": algorithm + ":" + strings.ToUpper(sum)})
		if a, b := tooltest.Infos[Sum](t, computed)[0], tooltest.Infos[Sum](t, verified)[0]; a != want || b != want {
			t.Errorf("computed %v and verified %v, want %v", a, b, want)
		}
	}
}

func TestTextIsThatOfCoreutils(t *testing.T) {
	program := testenv.Program(t, "sha256sum")
	var input []string
	var want strings.Builder
	for _, name := range []string{"-b.bin", "Résumé 50%[1].pdf", "two\nlines"} {
		input = append(input, tooltest.Write(t, name, []byte(strings.Repeat(name, 20_000))))
		cmd := exec.CommandContext(t.Context(), program, "--", name)
		cmd.Dir, cmd.Stdout = filepath.Dir(input[len(input)-1]), &want
		if err := cmd.Run(); err != nil {
			t.Fatal(err)
		}
	}
	if got := tooltest.Run(t, computeTool(), tooltest.Params{"input": input}).Text; got != want.String() {
		t.Errorf("got %q, want %q", got, want.String())
	}
	tooltest.Run(t, verifyTool(), tooltest.Params{"input": input, "sums": tooltest.Write(t, "SUMS", []byte(want.String()))})
}

func TestVerifyReadsLists(t *testing.T) {
	input := []string{tooltest.Write(t, "a (1).txt", []byte("abc"))}
	for _, list := range []string{
		"# release\n" + abc["sha256"] + " *./dist/a (1).txt\r\n",
		"SHA1 (a (1).txt) = " + abc["sha1"],
		"\ufeff" + abc["md5"] + "\n",
	} {
		tooltest.Run(t, verifyTool(), tooltest.Params{"input": input, "sums": tooltest.Write(t, "SUMS", []byte(list))})
	}
}

func TestVerifyNamesWhatDiffers(t *testing.T) {
	good, bad := tooltest.Write(t, "good", []byte("abc")), tooltest.Write(t, "bad", []byte("abd"))
	result, _ := tooltest.Try(t, verifyTool(), tooltest.Params{"input": []string{good, bad}, "expected": abc["md5"]})
	if len(result.Failures) != 1 || result.Failures[0].Input != bad || result.Failures[0].Error.Code != fault.Failed {
		t.Errorf("failures: %+v", result.Failures)
	}
	for _, c := range []struct{ param, name, value string }{
		{"expected", "expected", "abc"},
		{"expected", "expected", ""},
		{"sums", "sums", good},
		{"sums", "sums", tooltest.Write(t, "SUMS", []byte(abc["md5"]+"  other\n"))},
	} {
		if e := tooltest.Fail(t, verifyTool(), tooltest.Params{"input": []string{good}, c.name: c.value}, fault.InvalidInput); e.Param != c.param {
			t.Errorf("%v: %v", c, &e)
		}
	}
}
