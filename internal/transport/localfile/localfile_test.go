package localfile_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/localfile"
)

type tree = map[string]string

// plant makes a working folder that holds files, by path. Content that starts
// with "->" makes a link.
func plant(t *testing.T, files tree) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range files {
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if target, ok := strings.CutPrefix(content, "->"); ok {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o666))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// wantTree checks that the working folder holds these files, and no others.
func wantTree(t *testing.T, want tree) {
	t.Helper()
	got := tree{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if target, err := os.Readlink(path); err == nil {
			got[filepath.ToSlash(path)] = "->" + target
		} else if content, err := os.ReadFile(path); err == nil || strings.HasPrefix(entry.Name(), ".bureau") {
			got[filepath.ToSlash(path)] = string(content)
		}
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("the folder holds %q (%v), want %q", got, err, want)
	}
}

func codeOf(err error) fault.Code {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func TestRoot(t *testing.T) {
	plant(t, tree{
		"root/a.txt": "a", "root/sub/b.txt": "b", "outside.txt": "x", "root2/c.txt": "c",
		"root/inward": "->sub/b.txt", "root/outward": "->../outside.txt", "root/up": "->..",
		"root/dangling": "->../absent.txt", "root/loop": "->loop", "alias": "->root",
	})
	root, err := localfile.NewRoot("alias")
	if err != nil {
		t.Fatal(err)
	}
	inside, _ := filepath.Abs("root/a.txt")
	outside, _ := filepath.Abs("outside.txt")
	for path, want := range map[string]fault.Code{
		"a.txt": "", "sub/../a.txt": "", "inward": "", inside: "", "up/root/a.txt": "",
		"absent.txt": fault.InvalidInput, "sub": fault.InvalidInput, "a.txt/b": fault.InvalidInput, "loop": fault.InvalidInput,
		"../outside.txt": fault.PermissionDenied, outside: fault.PermissionDenied, "../root2/c.txt": fault.PermissionDenied,
		"outward": fault.PermissionDenied, "up/outside.txt": fault.PermissionDenied,
		"../absent.txt": fault.PermissionDenied, "dangling": fault.PermissionDenied, "up/absent/a": fault.PermissionDenied,
	} {
		if _, err := root.Input("input", path); codeOf(err) != want {
			t.Errorf("input %s: got %v, want %q", path, err, want)
		}
	}
	for _, path := range []string{"../new.txt", "up/new/", "dangling", "outward"} {
		if _, err := (localfile.Destination{Root: root, Path: path, Force: true}).Prepare(); codeOf(err) != fault.PermissionDenied {
			t.Errorf("output %s: got %v", path, err)
		}
	}
	if _, err := localfile.NewRoot("outside.txt"); codeOf(err) != fault.InvalidInput {
		t.Errorf("a file as the root: got %v", err)
	}
}

func TestInputsLeavesNoPathUnchecked(t *testing.T) {
	plant(t, tree{"root/a.txt": "a", "outside.txt": "x"})
	root, _ := localfile.NewRoot("root")
	type input struct {
		Input []op.File `json:"input"`
		Logo  op.File   `json:"logo"`
	}
	o := handler.Job(op.Spec{}, func(context.Context, handler.Work, input) (struct{}, error) { return struct{}{}, nil })
	for _, test := range []struct {
		args string
		text url.Values
		want fault.Code
	}{
		{args: `{"input":"a.txt","dry_run":true}`},
		{args: `{"input":"[\"a.txt\",\"../outside.txt\"]"}`, want: fault.PermissionDenied},
		{args: `{"input":["a.txt"]}`, text: url.Values{"logo": {"../outside.txt"}}, want: fault.PermissionDenied},
		{args: `{"input":["../outside.txt"],"other":1}`, want: fault.ValidationFailed},
	} {
		call := op.Call{Origin: op.Origin{Interface: op.MCP}, Args: json.RawMessage(test.args), Text: test.text}
		paths := root.Inputs(o, &call)
		if codeOf(call.Refusal) != test.want {
			t.Errorf("%s: got %v, want %q", test.args, call.Refusal, test.want)
		}
		if want := `{"dry_run":true,"input":` + string(schema.Marshal(paths)) + `}`; test.want == "" && string(call.Args) != want {
			t.Errorf("the arguments became %s, want %s", call.Args, want)
		}
	}
}

// deliver delivers a job with files of these names, each holding its position.
func deliver(t *testing.T, to localfile.Destination, text string, names ...string) error {
	t.Helper()
	d, err := to.Prepare()
	if err != nil {
		return err
	}
	defer d.Close()
	job := op.JobState{Result: &op.JobResult{Text: text}}
	for i, name := range names {
		path := filepath.Join(d.Local().Outputs, strconv.Itoa(i))
		if err := os.WriteFile(path, []byte(strconv.Itoa(i)), 0o666); err != nil {
			t.Fatal(err)
		}
		job.Result.Files = append(job.Result.Files, op.FileInfo{Name: name, Path: path})
	}
	data, err := d.Job(schema.Marshal(job))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &job); err != nil {
		t.Fatal(err)
	}
	for i := range names {
		path := job.Result.Files[i].Path
		if content, _ := os.ReadFile(path); string(content) != strconv.Itoa(i) || !filepath.IsAbs(path) {
			t.Errorf("file %d is said to be at %s, which holds %q", i, path, content)
		}
	}
	return nil
}

func TestJob(t *testing.T) {
	type to = localfile.Destination
	for name, test := range map[string]struct {
		before, added tree
		to            to
		files         []string
		text          string
		want          fault.Code
	}{
		"default":         {files: []string{"a.jpg", "sub/b.jpg"}, added: tree{"a.jpg": "0", "sub/b.jpg": "1"}},
		"file":            {to: to{Path: "new/x.jpg"}, files: []string{"a.jpg"}, added: tree{"new/x.jpg": "0"}},
		"new folder":      {to: to{Path: "new/out/"}, files: []string{"a.jpg"}, added: tree{"new/out/a.jpg": "0"}},
		"existing folder": {before: tree{"out/k": "k"}, to: to{Path: "out"}, files: []string{"a.jpg"}, added: tree{"out/a.jpg": "0"}},
		"only text":       {to: to{Path: "a.txt"}, text: "words", added: tree{"a.txt": "words"}},
		"same names":      {files: []string{"a.jpg", "A.jpg", "a.jpg"}, added: tree{"a.jpg": "0", "A-2.jpg": "1", "a-3.jpg": "2"}},
		"many to a file":  {to: to{Path: "x.jpg"}, files: []string{"a.jpg", "b.jpg"}, want: fault.InvalidInput},
		"many to a name":  {to: to{Path: "out"}, files: []string{"a.jpg", "b.jpg"}, added: tree{"out/a.jpg": "0", "out/b.jpg": "1"}},
		"in the way":      {before: tree{"b.jpg": "old"}, files: []string{"a.jpg", "b.jpg"}, want: fault.Conflict},
		"forced":          {before: tree{"a.jpg": "old"}, to: to{Force: true}, files: []string{"a.jpg"}, added: tree{"a.jpg": "0"}},
		"link in the way": {before: tree{"k": "k", "a.jpg": "->k"}, to: to{Force: true}, files: []string{"a.jpg"}, want: fault.Conflict},
		"an input is kept": {
			before: tree{"a.jpg": "old"}, to: to{Force: true, Inputs: []string{"./a.jpg"}},
			files: []string{"a.jpg"}, added: tree{"a-2.jpg": "0"},
		},
		"an input is named": {
			before: tree{"a.jpg": "old"}, to: to{Path: "a.jpg", Force: true, Inputs: []string{"a.jpg"}},
			files: []string{"a.jpg"}, added: tree{"a.jpg": "0"},
		},
		"names that climb": {
			to: to{Path: "out/"}, files: []string{"../a", "/b/../c", `..\d`, "..", "e\x1b"},
			added: tree{"out/a": "0", "out/b/c": "1", "out/d": "2", "out/output": "3", "out/e_": "4"},
		},
		"a link that leads out": {
			before: tree{"out/sub": "->../other", "other/k": "k"}, to: to{Path: "out/"},
			files: []string{"sub/a"}, want: fault.InvalidInput,
		},
	} {
		t.Run(name, func(t *testing.T) {
			plant(t, test.before)
			if err := deliver(t, test.to, test.text, test.files...); codeOf(err) != test.want {
				t.Errorf("got %v, want %q", err, test.want)
			}
			after := tree{}
			maps.Copy(after, test.before)
			maps.Copy(after, test.added)
			wantTree(t, after)
		})
	}
}

func TestKnownConflictIsRefusedBeforeTheRun(t *testing.T) {
	plant(t, tree{"a.jpg": "old"})
	if _, err := (localfile.Destination{Path: "a.jpg"}).Prepare(); codeOf(err) != fault.Conflict {
		t.Errorf("got %v", err)
	}
}

func TestStream(t *testing.T) {
	const sumOfABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	abc := func() io.Reader { return strings.NewReader("abc") }
	for name, test := range map[string]struct {
		content io.Reader
		size    int64
		sum     string
		want    fault.Code
	}{
		"whole":       {abc(), 3, sumOfABC, ""},
		"unmeasured":  {abc(), -1, "", ""},
		"short":       {abc(), 4, "", fault.InternalError},
		"damaged":     {strings.NewReader("abd"), 3, sumOfABC, fault.InternalError},
		"interrupted": {io.MultiReader(abc(), iotest.ErrReader(context.Canceled)), -1, "", fault.Cancelled},
	} {
		t.Run(name, func(t *testing.T) {
			plant(t, nil)
			d, err := localfile.Destination{}.Prepare()
			if err != nil {
				t.Fatal(err)
			}
			_, err = d.Stream(&op.Stream{Name: "../x/a.csv", Size: test.size, SHA256: test.sum, Content: io.NopCloser(test.content)})
			if err := errors.Join(err, d.Close()); codeOf(err) != test.want {
				t.Errorf("got %v, want %q", err, test.want)
			}
			wantTree(t, map[bool]tree{true: {"a.csv": "abc"}}[test.want == ""])
		})
	}
}
