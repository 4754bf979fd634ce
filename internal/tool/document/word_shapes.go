package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// wrappers are the elements that only mark what they hold, and that some versions
// of Pandoc pass over with all of it.
var wrappers = []string{"fldSimple", "smartTag", "customXml", "dir", "bdo", "moveTo", "sdt", "sdtContent"}

// simplify rewrites what is below an element of a part, and puts the text of each
// paragraph's drawings after that paragraph.
func (w *wordFile) simplify(part string, parent *etree.Element) {
	for i := 0; i < len(parent.Child); i++ {
		e, ok := parent.Child[i].(*etree.Element)
		if !ok {
			continue
		}
		var more []*etree.Element // to go after e, and be simplified in turn
		keep := true
		switch {
		case e.Tag == "del" || e.Tag == "moveFrom":
			continue
		case slices.Contains(wrappers, e.Tag):
			more, keep = slices.DeleteFunc(e.ChildElements(), func(e *etree.Element) bool { return strings.HasSuffix(e.Tag, "Pr") }), false
		case e.Tag == "AlternateContent" && parent.Tag != "r" && e.SelectElement("Fallback") != nil:
			more, keep = e.SelectElement("Fallback").ChildElements(), false
		case e.Tag == "altChunk":
			w.unread = append(w.unread, "inserted files")
		case e.Tag == "p":
			more = w.lift(part, e)
		case e.Tag == "r":
			more = w.spelledOut(e)
		}
		for n, added := range more {
			parent.InsertChildAt(i+1+n, added)
		}
		if keep {
			w.simplify(part, e)
		} else {
			parent.RemoveChildAt(i)
			i--
		}
	}
}

// spelledOut takes from a run what shows as text without being any, and returns runs that are.
func (w *wordFile) spelledOut(run *etree.Element) (runs []*etree.Element) {
	for _, e := range run.ChildElements() {
		var texts []*etree.Element
		switch e.Tag {
		case "ruby":
			texts = e.FindElements("rubyBase//t")
		case "AlternateContent": // an emoji
			texts = e.FindElements("Fallback/t")
		case "fldChar":
			if shown := fieldChoice(e); shown != "" {
				runs = append(runs, w.run(shown))
			}
		}
		for _, t := range texts {
			runs = append(runs, w.run(t.Text()))
			run.RemoveChild(e)
		}
	}
	return runs
}

// fieldChoice returns what a form's check box or list shows.
func fieldChoice(field *etree.Element) string {
	value := func(absent string, paths ...string) string {
		for _, path := range paths {
			if e := field.FindElement(path); e != nil {
				return e.SelectAttrValue("val", "1")
			}
		}
		return absent
	}
	if field.FindElement("ffData/checkBox") != nil {
		if checked := value("0", ".//checked", ".//default"); checked == "1" || checked == "true" {
			return "☒"
		}
		return "☐"
	}
	entries := field.FindElements("ffData/ddList/listEntry")
	if chosen, _ := strconv.Atoi(value("0", ".//result", ".//default")); chosen >= 0 && chosen < len(entries) {
		return entries[chosen].SelectAttrValue("val", "")
	}
	return ""
}

// lift takes the text out of the boxes, shapes, charts and diagrams below an
// element, and returns it as paragraphs and tables.
func (w *wordFile) lift(part string, root *etree.Element) (blocks []*etree.Element) {
	add := func(lines ...string) {
		for _, line := range lines {
			blocks = append(blocks, w.paragraph(line))
		}
	}
	descend(root, func(e *etree.Element) bool {
		switch e.Tag {
		case "del", "moveFrom":
		case "AlternateContent": // each of its children shows the same
			var first []*etree.Element
			for _, choice := range e.ChildElements() {
				if lifted := w.lift(part, choice); first == nil {
					first = lifted
				}
			}
			blocks = append(blocks, first...)
		case "txbxContent":
			blocks = append(blocks, e.ChildElements()...)
			e.Parent().RemoveChild(e)
		case "textpath": // WordArt, or a watermark
			add(slices.DeleteFunc([]string{e.SelectAttrValue("string", "")}, func(s string) bool { return s == "" })...)
		case "txBody":
			add(paragraphTexts(e)...)
		case "chart":
			add(chartText(w.part(w.related(part, e.SelectAttrValue("id", ""))))...)
			e.Parent().RemoveChild(e)
		case "relIds":
			add(paragraphTexts(w.part(w.related(part, e.SelectAttrValue("dm", ""))))...)
			e.Parent().RemoveChild(e)
		case "OLEObject":
			w.unread = append(w.unread, "embedded objects")
		default:
			return true
		}
		return false
	})
	return blocks
}

// chartText returns a chart's titles, and a line for each series: Sales: Q1 10, Q2 12.
func chartText(chart *etree.Element) []string {
	lines := paragraphTexts(chart)
	for _, title := range chart.FindElements(".//title/tx//v") {
		lines = append(lines, title.Text())
	}
	for _, series := range chart.FindElements(".//ser") {
		labels := map[string]string{}
		for _, point := range slices.Concat(series.FindElements("cat//pt"), series.FindElements("xVal//pt")) {
			index := point.SelectAttrValue("idx", "")
			labels[index] = strings.TrimSpace(labels[index] + " " + pointText(point))
		}
		var points []string
		for _, point := range slices.Concat(series.FindElements("val//pt"), series.FindElements("yVal//pt")) {
			points = append(points, strings.TrimSpace(labels[point.SelectAttrValue("idx", "")]+" "+pointText(point)))
		}
		line := strings.Join(points, ", ")
		if name := series.FindElement("tx//v"); name != nil {
			line = name.Text() + ": " + line
		}
		lines = append(lines, line)
	}
	for _, level := range chart.FindElements("chartData//lvl") { // the newer kinds, such as waterfalls
		var points []string
		for _, point := range level.ChildElements() {
			points = append(points, pointText(point))
		}
		lines = append(lines, strings.Join(points, ", "))
	}
	return lines
}

func pointText(point *etree.Element) string {
	text := cmp.Or(point.SelectElement("v"), point).Text()
	if n, err := strconv.ParseFloat(text, 64); err == nil && len(text) > 16 { // 4.4000000000000004
		return strconv.FormatFloat(n, 'g', 15, 64)
	}
	return text
}
