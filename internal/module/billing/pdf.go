package billing

import (
	"bytes"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/country"
	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/lib/typeset"
)

// The measures of a page, in points from its top left corner.
const (
	margin     = 56.0
	lineHeight = 14.0
	footerRoom = 64.0
	// columnGap lies between texts that stand side by side.
	columnGap = 16.0
	// minDescription is the width that the columns of numbers must leave.
	minDescription = 120.0
)

var (
	plain  = typeset.Style{Size: 9.5, Gray: 0.12}
	strong = typeset.Style{Size: 9.5, Gray: 0.12, Bold: true}
	muted  = typeset.Style{Size: 8.5, Gray: 0.42}
)

// A layout draws a document from the top down.
type layout struct {
	document
	*typeset.Document
	y, right float64
	// onNewPage draws what each further page begins with.
	onNewPage func()
}

func (d document) pdf() ([]byte, error) {
	size := typeset.A4
	if d.Seller.Country == "US" || d.Seller.Country == "CA" {
		size = typeset.Letter
	}
	l := &layout{document: d, Document: typeset.New(size, d.name()), y: margin, right: size.Width - margin, onNewPage: func() {}}
	if err := l.head(); err != nil {
		return nil, err
	}
	l.table()
	l.sums()
	l.closing()
	l.EachPage(func(n, of int) {
		l.Rule(margin, l.right, size.Height-46, 0.85)
		l.Text(margin, size.Height-32, l.Wrap(l.name()+" · "+oneLine(l.Seller.Name), muted, l.right-margin-80)[0], muted)
		l.TextRight(l.right, size.Height-32, fmt.Sprintf("Page %d of %d", n, of), muted)
	})
	if missing := l.Missing(); missing != "" {
		err := fault.NeedsEngine("fonts", "sudo apt-get install fonts-noto-core fonts-noto-cjk")
		err.Message = fmt.Sprintf("No font on this machine has the characters %.40q.", missing)
		return nil, err
	}
	return l.Bytes(), nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// ensureRoom begins a new page unless this one has some height left.
func (l *layout) ensureRoom(height float64) {
	if l.y+height > l.Size.Height-footerRoom {
		l.NewPage()
		l.y = margin
		l.onNewPage()
	}
}

// paragraph draws text in a column, over as many pages as it takes.
func (l *layout) paragraph(x, width float64, text string, style typeset.Style) {
	for _, line := range l.Wrap(text, style, width) {
		l.ensureRoom(lineHeight)
		l.y += max(lineHeight, style.Size*1.3)
		l.Text(x, l.y, line, style)
	}
}

func (l *layout) head() error {
	if l.logo != nil {
		picture, _, err := image.Decode(bytes.NewReader(l.logo))
		if err != nil {
			return err
		}
		l.Picture(picture, l.right, margin, 150, 52)
	}
	l.paragraph(margin, 320, l.heading, typeset.Style{Size: 24, Gray: 0.08, Bold: true})
	if l.y += 4; l.Title != "Invoice" && l.Title != "Quote" {
		l.paragraph(margin, 320, oneLine(l.Title), typeset.Style{Size: 11, Gray: 0.42})
	}
	top, third := max(l.y, margin+52)+22, (l.right-margin)/3
	l.y = top
	for _, fact := range [][2]string{
		{"Number", l.Number}, {"Date", longDate(l.IssueDate)}, {"Due", longDate(l.DueDate)}, {"Valid until", longDate(l.validUntil)},
		{"Corrects invoice", l.corrects}, {"Your reference", oneLine(l.BuyerReference)}, {"Status", map[string]string{void: "VOID"}[l.Status]},
	} {
		if fact[1] != "" {
			l.paragraph(margin+2*third, third, fact[0], muted)
			l.paragraph(margin+2*third, third, fact[1], strong)
			l.y += 4
		}
	}
	// The facts always fit the first page, and an address may not.
	factsEnd := l.y
	l.y, l.onNewPage = top, func() { factsEnd = 0 }
	l.sideBySide(third, l.address("From", l.Seller.Party, third-columnGap), l.address("To", *l.Buyer, third-columnGap))
	l.y, l.onNewPage = max(l.y+4, factsEnd)+18, func() {}
	return nil
}

// A styledLine is one line of text that is ready to draw.
type styledLine struct {
	text  string
	style typeset.Style
}

// address returns a party's details under a label, wrapped to a width, or nil if there are none.
func (l *layout) address(label string, p Party, width float64) []styledLine {
	name, rest, _ := strings.Cut(p.lines(), "\n")
	if name == "" {
		return nil
	}
	lines := []styledLine{{label, muted}}
	for _, part := range []styledLine{{name, strong}, {rest, plain}} {
		for _, text := range l.Wrap(part.text, part.style, width) {
			lines = append(lines, styledLine{text, part.style})
		}
	}
	return lines
}

// sideBySide draws two columns row by row, so that both can go on to another page.
func (l *layout) sideBySide(width float64, left, right []styledLine) {
	for row := range max(len(left), len(right)) {
		l.ensureRoom(lineHeight)
		l.y += lineHeight
		for i, column := range [][]styledLine{left, right} {
			if row < len(column) {
				l.Text(margin+float64(i)*width, l.y, column[row].text, column[row].style)
			}
		}
	}
}

// lines returns a party's name, and under it all else that is known.
func (p Party) lines() string {
	parts := []string{oneLine(p.Name), strings.TrimSpace(p.Address), oneLine(p.PostalCode + " " + p.City), country.Name(p.Country), p.Email}
	if p.TaxID != "" {
		parts = append(parts, "Tax ID "+p.TaxID)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// table draws the lines. Each column of numbers is as wide as it must be, and the description has the rest.
func (l *layout) table() {
	rows := [][]string{{"Quantity", "Unit price", "Discount", "Tax", "Amount"}}
	for _, line := range l.Lines {
		price := number(line.UnitPrice)
		rows = append(rows, []string{
			grouped(number(line.Quantity).String()), grouped(price.StringFixed(max(-price.Exponent(), int32(currency.Decimals(l.Currency))))),
			strings.TrimPrefix(number(line.DiscountPercent).String()+"%", "0%"), number(line.TaxPercent).String() + "%", grouped(formatMinor(line.NetCents, l.Currency)),
		})
	}
	widths, total := make([]float64, len(rows[0])), 0.0
	for column := range widths {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			rows[0][column] = ""
			continue
		}
		for _, row := range rows {
			widths[column] = max(widths[column], l.Width(row[column], plain)+columnGap)
		}
		total += widths[column]
	}
	// Very long numbers are set smaller, rather than over the description.
	scale := min(1, (l.right-margin-minDescription)/total)
	edges, edge := make([]float64, len(widths)), l.right
	for column, width := range slices.Backward(widths) {
		edges[column], edge = edge, edge-width*scale
	}
	cells := func(row []string, y float64, style typeset.Style) {
		style.Size *= scale
		for column, text := range row {
			l.TextRight(edges[column], y, text, style)
		}
	}
	l.ensureRoom(6*lineHeight + 10) // so that the headings are not left alone on a page
	l.onNewPage = func() {
		l.y += lineHeight
		l.Text(margin, l.y, "Description", muted)
		cells(rows[0], l.y, muted)
		l.y += 7
		l.Rule(margin, l.right, l.y, 0.2)
	}
	l.onNewPage()
	width := edge - margin
	for i, line := range l.Lines {
		l.ensureRoom(min(4, float64(len(l.Wrap(line.Description, plain, width))))*lineHeight + 10)
		l.y += 2
		cells(rows[i+1], l.y+lineHeight, plain)
		l.paragraph(margin, width, line.Description, plain)
		l.y += 8
		l.Rule(margin, l.right, l.y, 0.88)
	}
	l.onNewPage = func() {}
}

func (l *layout) sums() {
	rows := [][2]string{{"Subtotal", l.money(l.NetCents)}}
	for _, t := range l.Taxes {
		rows = append(rows, [2]string{fmt.Sprintf("Tax at %s%% of %s", t.Percent, grouped(formatMinor(t.NetCents, l.Currency))), l.money(t.TaxCents)})
	}
	l.ensureRoom(min(float64(len(rows))+3, 12) * (lineHeight + 3))
	left := l.right - 270
	for _, row := range rows {
		left = min(left, l.right-l.Width(row[0], plain)-columnGap-l.Width(row[1], plain))
	}
	l.y += 6
	for _, row := range rows {
		l.ensureRoom(lineHeight + 3)
		l.y += lineHeight + 3
		l.Text(left, l.y, row[0], plain)
		l.TextRight(l.right, l.y, row[1], plain)
	}
	l.ensureRoom(32)
	l.Rule(left, l.right, l.y+9, 0.2)
	l.y += 27
	total := typeset.Style{Size: 12, Gray: 0.08, Bold: true}
	l.Text(left, l.y, "Total", total)
	l.TextRight(l.right, l.y, l.money(l.TotalCents), total)
	l.y += 14
}

func (l *layout) closing() {
	var payment, exemption []string
	if l.heading != "Quote" && l.Type != creditNote && l.Status != void {
		for _, part := range [][2]string{{"IBAN ", l.Seller.IBAN}, {"BIC ", l.Seller.BIC}, {"", l.Seller.BankDetails}} {
			if part[1] != "" {
				payment = append(payment, part[0]+part[1])
			}
		}
		if payment != nil && l.Number != "" {
			payment = append(payment, "Please quote "+l.Number+".")
		}
	}
	if slices.ContainsFunc(l.Taxes, func(t Tax) bool { return t.Percent == "0" }) {
		exemption = []string{zeroTaxes[l.ZeroTaxReason].text}
	}
	for _, block := range [][2]string{{"Tax", strings.Join(exemption, "")}, {"Notes", l.Notes}, {"Payment", strings.Join(payment, "\n")}} {
		if block[1] != "" {
			l.ensureRoom(4 * lineHeight)
			l.y += 10
			l.paragraph(margin, l.right-margin, block[0], muted)
			l.paragraph(margin, l.right-margin, block[1], plain)
		}
	}
}

func (d document) money(minor int64) string {
	return grouped(formatMinor(minor, d.Currency)) + " " + d.Currency
}

// grouped puts commas between the thousands of a decimal.
func grouped(number string) string {
	end := strings.IndexByte(number+".", '.')
	for at := end - 3; at > 0 && number[at-1] != '-'; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}

// longDate words a date so that no country reads it the other way round. "" stays so.
func longDate(date string) string {
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return ""
	}
	return day.Format("2 January 2006")
}
