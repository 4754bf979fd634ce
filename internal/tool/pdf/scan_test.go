package pdf

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

const letterText = "The invoice for March is payable within thirty days."

// scanned has Ghostscript print a letter of 400 by 300 points, turned about its center.
func scanned(t *testing.T, name, device string, degrees int, options ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	page := fmt.Sprintf(`200 150 translate %d rotate /Helvetica 11 selectfont 0 1 2 { -20 mul 40 add -130 exch moveto (%s) show } for showpage`, degrees, letterText)
	program(t, "gs", append(append([]string{"-q", "-sDEVICE=" + device, "-dDEVICEWIDTHPOINTS=400", "-dDEVICEHEIGHTPOINTS=300", "-o", path}, options...), "-c", page)...)
	return path
}

func TestOCRShowsPagesUpright(t *testing.T) {
	level := ink(shown(t, scanned(t, "a.pdf", "pdfimage8", 0, "-r200"), 1))
	for _, degrees := range []int{184, 90} {
		scan := scanned(t, "a.pdf", "pdfimage8", degrees, "-r200")
		for _, straighten := range []bool{true, false} {
			result := tooltest.Run(t, ocrTool(), params{"input": []string{scan}, "dpi": 200, "straighten": straighten})
			out, all := result.Files[0].Path, strings.TrimSpace(strings.Repeat(letterText+" ", 3))
			want(t, "result", strings.Join(strings.Fields(result.Text), " "), all)
			where := ink(shown(t, out, 1))
			if !straighten {
				want(t, "looks", where, ink(shown(t, scan, 1)).String())
			} else if want(t, "text", textOf(t, out), all); where.Dy() > level.Dy()+3 {
				t.Errorf("%d degrees: the ink is at %v, and level ink at %v", degrees, where, level)
			}
			area := strings.Fields(fmt.Sprintf("-x %d -y %d -W %d -H %d", where.Min.X-6, where.Min.Y-6, where.Dx()+12, where.Dy()+12))
			want(t, "words over the ink", strings.Count(textOf(t, out, area...), "thirty"), "3")
		}
	}
}

func TestFaxesKeepTheirTrueSize(t *testing.T) {
	tooltest.Need(t, fromImagesTool().Tool.Optional...)
	level := ink(shown(t, scanned(t, "a.pdf", "pdfimage8", 0, "-r200"), 1))
	for _, c := range [][2]string{{"tiffg3", "204x98"}, {"tiffg32d", "204x196"}, {"tiffg4", "204x98"}, {"tiffcrle", "200"}, {"tiff32nc", "150"}} {
		fax := scanned(t, "fax.tif", c[0], 0, "-r"+c[1], "-c", "showpage")
		out := run(t, fromImagesTool(), nil, fax)
		if got := ink(shown(t, out, 2)); math.Hypot(float64(got.Dx()-level.Dx()), float64(got.Dy()-level.Dy())) > 4 {
			t.Errorf("%s: the ink is at %v, want %v", c, got, level)
		}
	}
}

func TestCompressKeepsAForm(t *testing.T) {
	photo := run(t, fromImagesTool(), params{"page_size": "a5", "margin": 100}, encodePNG(t, noise(800)))
	input := run(t, mergeTool(), nil, run(t, fillFormTool(), params{"values": map[string]string{"Name": "Ana"}}, form(t)), photo)
	result := tooltest.Run(t, compressTool(), params{"input": []string{input}})
	info, out := tooltest.Infos[Compressed](t, result)[0], result.Files[0].Path
	want(t, "a fifth of the size, and warnings", []any{info.OutputBytes < info.InputBytes/5, result.Warnings}, "[true []]")
	fields := func(path string) int {
		return strings.Count(program(t, "qpdf", "--json", "--json-key=acroform", path), `"fullname"`)
	}
	want(t, "fields", fields(out), fmt.Sprint(fields(input)))
	contains(t, "values", program(t, "qpdf", "--json", "--json-key=acroform", out), "Ana")
	want(t, "the picture", ink(shown(t, out, 2)), ink(shown(t, input, 2)).String())
}
