package pdf

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/internal/tool/typeface"
)

const (
	padding     = 2
	leading     = 1.15
	usualSize   = 12
	minimumSize = 4
)

// redraw makes the widgets of fields show their values, since many viewers show
// only the drawing that a widget carries. It returns the names of the fields
// whose text it cannot draw.
func (d *document) redraw(fields []field) (undrawn []string) {
	texts := make([][]string, len(fields))
	var unusual []rune
	for i, f := range fields {
		if texts[i] = f.lines(); !isStandard(strings.Join(texts[i], " ")) {
			unusual = append(unusual, []rune(strings.Join(texts[i], " "))...)
		}
	}
	letters := d.lettering("Helvetica", typeface.Find(typeface.Regular, unusual))
	for i, f := range fields {
		drawable := letters.canSet(strings.Join(texts[i], " "))
		if !drawable {
			undrawn = append(undrawn, f.name)
		}
		for _, widget := range f.widgets {
			switch {
			case f.kind == buttonField || f.kind == signatureField:
			case f.kind == checkboxField || f.kind == radioField:
				f.drawState(widget, letters)
			case drawable:
				d.dict(widget)["AP"] = types.Dict{"N": d.drawWidget(widget, letters, func(size point) string {
					return f.drawText(widget, letters, texts[i], size)
				})}
			default:
				delete(d.dict(widget), "AP")
			}
		}
	}
	return undrawn
}

// lines returns the text that a field shows.
func (f field) lines() []string {
	if f.kind != textField && f.kind != dropdownField && f.kind != listField {
		return nil
	}
	text := strings.Join(f.labels(f.values()), "\n")
	if f.kind == textField && f.is(flagPassword) {
		text = strings.Repeat("*", utf8.RuneCountInString(text))
	}
	if !f.wraps() {
		return []string{typeface.OneLine(text)}
	}
	lines := strings.Split(unixLines(text), "\n")
	for i, line := range lines {
		lines[i] = typeface.OneLine(line)
	}
	return lines
}

func (f field) wraps() bool { return f.kind == listField || f.kind == textField && f.is(flagMultiline) }

// drawState shows whether a button is chosen, giving it a tick if it has no
// drawing for that.
func (f field) drawState(widget types.Object, letters *lettering) {
	d, entries := f.d, f.d.dict(widget)
	on := cmp.Or(d.onState(widget), "Yes")
	if _, drawn := d.get(d.dict(d.dict(entries["AP"])["N"])[on]).(types.StreamDict); !drawn {
		entries["AP"] = types.Dict{"N": types.Dict{
			off: d.drawWidget(widget, letters, func(point) string { return "" }),
			on: d.drawWidget(widget, letters, func(size point) string {
				return stretch(size.x, size.y).String() + " cm 0 G 0.1 w 0.2 0.5 m 0.42 0.25 l 0.8 0.78 l S"
			}),
		}}
	}
	if entries["AS"] = types.Name(off); slices.Contains(f.values(), on) {
		entries["AS"] = types.Name(on)
	}
}

// drawWidget returns a drawing of a widget's background and border, and of what
// inside draws within its upright size.
func (d *document) drawWidget(widget types.Object, letters *lettering, inside func(size point) string) types.IndirectRef {
	entries := d.dict(widget)
	look := d.dict(entries["MK"])
	degrees := quarterTurns(d.number(look["R"]))
	size := d.rectangle(entries["Rect"]).size()
	if degrees%180 != 0 {
		size = point{size.y, size.x}
	}
	content := ""
	if paint := d.paint(look["BG"]); paint != "" {
		content += fmt.Sprintf("%s 0 0 %.3f %.3f re f\n", paint, size.x, size.y)
	}
	width := 1.0
	if given := d.dict(entries["BS"])["W"]; given != nil {
		width = d.number(given)
	}
	if paint := d.paint(look["BC"]); paint != "" && width > 0 {
		content += fmt.Sprintf("%s %.3f w %.3f %.3f %.3f %.3f re S\n", strings.ToUpper(paint), width, width/2, width/2, size.x-width, size.y-width)
	}
	drawing, m := d.addForm(size, letters.resources, content+inside(size)), turn(float64(degrees))
	d.dict(drawing)["Matrix"] = types.NewNumberArray(m[:]...)
	return drawing
}

// paint returns the operator that fills with a color, or "" if it is transparent.
func (d *document) paint(color types.Object) string {
	components := d.array(color)
	operator := map[int]string{1: "g", 3: "rg", 4: "k"}[len(components)]
	if operator == "" {
		return ""
	}
	for _, component := range slices.Backward(components) {
		operator = fmt.Sprintf("%.3f %s", d.number(component), operator)
	}
	return operator
}

// drawText sets lines in the size, color and alignment that the widget asks for,
// smaller if they would not fit.
func (f field) drawText(widget types.Object, letters *lettering, lines []string, box point) string {
	size, paint := f.d.textStyle(widget)
	room := point{box.x - 2*padding, box.y - 2*padding}
	var out strings.Builder
	baseline := 0.0
	if f.wraps() {
		wrapped := wrap(letters, lines, room.x/size)
		for float64(len(wrapped))*leading*size > room.y && size > minimumSize {
			size *= 0.9
			wrapped = wrap(letters, lines, room.x/size)
		}
		lines, baseline = wrapped, box.y-padding-0.9*size
	} else {
		size = max(minimumSize, min(size, box.y/leading, max(room.x, 1)/letters.width(lines[0])))
		baseline = (box.y - capHeight*size) / 2
	}
	align := min(max(f.d.number(f.d.inherited(widget, "Q")), 0), 2) / 2
	for i, line := range lines {
		if f.kind == textField && f.is(flagComb) && f.maxLength() > 0 { // a box for each character
			cell := box.x / float64(f.maxLength())
			for n, r := range []rune(line) {
				out.WriteString(letters.show(string(r), size, point{cell*(float64(n)+0.5) - letters.width(string(r))*size/2, baseline}))
			}
			continue
		}
		out.WriteString(letters.show(line, size, point{padding + align*(room.x-letters.width(line)*size), baseline - float64(i)*leading*size}))
	}
	return "/Tx BMC q " + paint + " " + out.String() + "Q EMC"
}

// textStyle returns the font size and the color operator of a widget's default appearance.
func (d *document) textStyle(widget types.Object) (size float64, paint string) {
	style := d.text(d.inherited(widget, "DA"))
	if match := regexp.MustCompile(`([\d.]+)\s+Tf`).FindStringSubmatch(style); match != nil {
		size, _ = strconv.ParseFloat(match[1], 64)
	}
	paint = regexp.MustCompile(`[\d.]+\s+g\b|([\d.]+\s+){3}rg\b|([\d.]+\s+){4}k\b`).FindString(style)
	return cmp.Or(size, usualSize), cmp.Or(paint, "0 g")
}

// wrap breaks lines at spaces, or within a word that is too long, to a width at size 1.
func wrap(letters *lettering, lines []string, width float64) (wrapped []string) {
	for _, line := range lines {
		runes, glyphs := []rune(line), letters.layOut(line)
		start, space, used := 0, 0, 0.0
		for i := 0; i < len(runes); i++ {
			if runes[i] == ' ' {
				space = i
			}
			if used += glyphs[i].width / em; used <= width || i == start {
				continue
			}
			end, next := i, i
			if space > start {
				end, next = space, space+1
			}
			wrapped = append(wrapped, string(runes[start:end]))
			start, used, i = next, 0, next-1
		}
		wrapped = append(wrapped, string(runes[start:]))
	}
	return wrapped
}
