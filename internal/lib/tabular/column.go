package tabular

import (
	"cmp"
	"strings"

	"github.com/bureauhq/bureau/fault"
)

// A Column reads its cells in the light of all the values that it holds.
type Column struct {
	// Heading is what the header says. Name is that made unique: "Phone (2)".
	Name, Heading string
	// Filled counts the cells that are not blank.
	Filled int

	position int
	// types has a bit for each [Type] of value seen.
	types uint
	// marks and orders are the readings that some value allows alone, and mark
	// and order the ones that apply, or 0 if that is open.
	marks, mark   readings
	orders, order readings
	// These are the first values that can be read in two ways.
	openPoint, openComma, openDate example
	// pointUsual is set where commas separate cells, as they do not in the
	// places where 1.234 is a thousand and more.
	pointUsual bool
	markGiven  bool
	// grouped and fractional tell 192.168.100.200 from an amount.
	grouped, fractional bool
	// unit is that of the first [Quantity].
	unit       string
	mixedUnits bool
}

type example struct {
	line int
	text string
}

func (e *example) note(line int, text string) {
	if e.line == 0 {
		*e = example{line, text}
	}
}

func (c *Column) observe(cell Cell, line int) {
	text := Trim(cell.Text)
	if text == "" {
		return
	}
	c.Filled++
	seen := cell.Type
	if seen == Quantity {
		_, unit := cell.split()
		c.unit, seen = cmp.Or(c.unit, unit), Number
		c.mixedUnits = c.mixedUnits || unit != c.unit
	}
	if seen <= Text {
		if looks := c.observeText(text, line); seen == Untyped {
			seen = looks
		}
	}
	c.types |= 1 << seen
}

// observeText notes what a text shows of the column's conventions, and returns
// the type that it could be given without loss.
func (c *Column) observeText(text string, line int) Type {
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return Boolean
	}
	if len(text) > 48 || !strings.ContainsFunc(text, isDigit) || strings.Contains(text, "@") {
		return Text
	}
	if d, ok := splitDate(text); ok {
		return c.observeDate(d, text, line)
	}
	bare, unit := cutUnit(text)
	point, comma := readNumber(bare, '.'), readNumber(bare, ',')
	switch {
	case point == "" && comma == "":
		return Text
	case comma == "":
		c.marks |= markPoint
	case point == "":
		c.marks |= markComma
	case point != comma && strings.Contains(bare, "."):
		c.openPoint.note(line, text)
	case point != comma:
		c.openComma.note(line, text)
	}
	if unit != "" || isCode(text) {
		return Text
	}
	c.grouped = c.grouped || strings.Count(text, ".") > 1 || strings.ContainsAny(text, spaces)
	c.fractional = c.fractional || (point == "" || comma == "") && strings.Contains(point+comma, ".")
	return Number
}

func (c *Column) observeDate(d dateParts, text string, line int) Type {
	dayFirst, isDayFirst := d.resolve(orderDMY)
	monthFirst, isMonthFirst := d.resolve(orderMDY)
	switch {
	case !isDayFirst && !isMonthFirst:
		return Text
	case !isMonthFirst:
		c.orders |= orderDMY
	case !isDayFirst:
		c.orders |= orderMDY
	case !dayFirst.Equal(monthFirst):
		c.openDate.note(line, text)
	}
	switch {
	case d.shortYear(): // 1.2.10 is as likely a version
		return Text
	case d.clock != "":
		return DateTime
	default:
		return Date
	}
}

// inferred is the type that all the column's values have, or Text.
func (c *Column) inferred() Type {
	switch c.types {
	case 0:
		return Untyped
	case 1 << Number:
		if c.mixedUnits || c.grouped && !c.fractional && !c.markGiven {
			return Text
		}
		return Number
	case 1 << Boolean:
		return Boolean
	case 1 << Date:
		return Date
	case 1 << DateTime, 1<<DateTime | 1<<Date:
		return DateTime
	case 1 << Nested:
		return Nested
	default:
		return Text
	}
}

// Type returns what the column holds. If that would be numbers or dates but for
// an open question, it returns Text and the question.
func (c *Column) Type() (Type, *fault.Error) {
	var question *fault.Error
	switch c.inferred() {
	case Number:
		question = c.AskNumbers()
	case Date, DateTime:
		question = c.AskDates()
	}
	if question != nil {
		return Text, question
	}
	return c.inferred(), nil
}

// Typed gives an untyped cell or a [Quantity] the type that [Column.Type]
// returned. A cell that does not fit it stays as it is.
func (c *Column) Typed(cell Cell, as Type) Cell {
	if cell.Type != Untyped && cell.Type != Quantity || cell.Blank() {
		return cell
	}
	switch as {
	case Number:
		if number, err := c.Number(cell); err == nil {
			return Cell{Number, number}
		}
	case Boolean:
		return Cell{Boolean, strings.ToLower(Trim(cell.Text))}
	case Date, DateTime:
		if moment, err := c.Moment(cell); err == nil {
			return moment.cell()
		}
	}
	return cell
}

// AskDates returns the error that asks for date_order, if the column has a date
// that cannot be read without it.
func (c *Column) AskDates() *fault.Error {
	if c.order != 0 || c.openDate.line == 0 {
		return nil
	}
	return c.ask("date_order", c.openDate, "dmy if the day comes first, or mdy if the month does")
}

// AskNumbers returns the error that asks for decimal_mark, if the column has a
// number that [Column.Number] cannot read without it.
func (c *Column) AskNumbers() *fault.Error {
	if c.openComma.line == 0 && c.pointUsual {
		return nil
	}
	return c.askMark(c.openComma, c.openPoint)
}

// AskAmounts is [Column.AskNumbers] for [Column.Amount].
func (c *Column) AskAmounts() *fault.Error {
	if c.pointUsual {
		return nil // whether a value is open then depends on its row's currency
	}
	return c.askMark(c.openComma, c.openPoint)
}

func (c *Column) askMark(open ...example) *fault.Error {
	for _, e := range open {
		if c.mark == 0 && e.line > 0 {
			return c.ask("decimal_mark", e, "point if a thousand is written 1,000, or comma if it is written 1.000")
		}
	}
	return nil
}

func (c *Column) ask(option string, e example, choices string) *fault.Error {
	return fault.InvalidParam(option, "is needed, since '%s' in column '%s' at line %d can be read in two ways; give %s",
		e.text, Excerpt(c.Name), e.line, choices)
}
