package checksum

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type verifyInput struct {
	Input    []op.File `json:"input" is:"required,max=1000" doc:"The files to check."`
	Expected string    `json:"expected" is:"max=200" doc:"The checksum that each file must have, in hexadecimal. Its length tells the algorithm."`
	Sums     *op.File  `json:"sums" doc:"Instead of expected: a list of checksums and file names, such as SHA256SUMS."`
}

func verifyTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "checksum.verify",
		Summary:     "Check files against a checksum or a list of checksums.",
		Description: "A file that does not match ends in the error 'failed', with both checksums in the message.",
		Example:     `{"input": ["backup.tar.gz"], "expected": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}`,
	}, func(ctx context.Context, r *tool.Run, in verifyInput) (tool.Infos[Sum], error) {
		wanted, err := in.wanted()
		if err != nil {
			return tool.Infos[Sum]{}, err
		}
		return tool.Each(ctx, r, in.Input, func(_ context.Context, r *tool.Run, file op.File) (Sum, error) {
			sums := wanted[file.Name]
			if len(sums) == 0 {
				return Sum{}, fault.InvalidParam("sums", "'%s' has no checksum for '%s'", in.Sums.Name, file.Name)
			}
			got, err := sumOf(r, file, algorithmOf(sums[0]))
			if err != nil {
				return Sum{}, err
			}
			if !slices.Contains(sums, got.Checksum) {
				return Sum{}, fault.Newf(fault.Failed, "'%s' does not match: its %s is %s, not %s.", file.Name, got.Algorithm, got.Checksum, sums[0]).
					WithRemediation("Get the file again, or check that the checksum is that of this version.")
			}
			return got, nil
		})
	})
}

// Validate implements [op.Validator].
func (in verifyInput) Validate() error {
	switch {
	case (in.Expected == "") == (in.Sums == nil):
		return fault.InvalidParam("expected", "must be given, or else 'sums', but not both")
	case in.Sums == nil && algorithmOf(in.expected()) == "":
		return fault.InvalidParam("expected", "must be a sha256, sha512, sha384, sha1, md5 or crc32 checksum in hexadecimal")
	}
	return nil
}

// expected drops the label of a sum written as sha256:….
func (in verifyInput) expected() string {
	return strings.ToLower(strings.TrimSpace(in.Expected[strings.IndexByte(in.Expected, ':')+1:]))
}

// algorithmOf returns the algorithm that makes such a sum, or "".
func algorithmOf(sum string) string {
	raw, err := hex.DecodeString(sum)
	for name, newHash := range algorithms {
		if err == nil && newHash().Size() == len(raw) {
			return name
		}
	}
	return ""
}

// wanted maps each input's name to the sums that it may have. There are several
// where a list has that name in several folders.
func (in verifyInput) wanted() (map[string][]string, error) {
	sums := map[string][]string{}
	if in.Sums != nil {
		var err error
		if sums, err = readSums(*in.Sums); err != nil {
			return nil, err
		}
	} else {
		sums[""] = []string{in.expected()}
	}
	for _, file := range in.Input {
		if sums[file.Name] == nil {
			sums[file.Name] = sums[""]
		}
	}
	return sums, nil
}

// readSums reads a list in the GNU or BSD form. A sum alone on its line, as in
// many .sha256 files, is listed under the empty name.
func readSums(list op.File) (map[string][]string, error) {
	file, err := os.Open(list.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	gnu := regexp.MustCompile(`^([[:xdigit:]]+)(?:\s[ *]?(.*))?$`)
	bsd := regexp.MustCompile(`^[\w-]+ ?\((.*)\) ?= ([[:xdigit:]]+)$`)
	unescape := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r")
	sums := map[string][]string{}
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for lines.Scan() {
		var name, sum string
		line, escaped := strings.CutPrefix(lines.Text(), `\`)
		if m := gnu.FindStringSubmatch(line); m != nil {
			sum, name = m[1], m[2]
		} else if m := bsd.FindStringSubmatch(line); m != nil {
			name, sum = m[1], m[2]
		}
		if escaped {
			name = unescape.Replace(name)
		}
		if algorithmOf(sum) != "" {
			_, name = path.Split(name)
			sums[name] = append(sums[name], strings.ToLower(sum))
		}
	}
	if len(sums) == 0 || errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fault.InvalidParam("sums", "'%s' is not a list of checksums", list.Name)
	}
	return sums, lines.Err()
}
