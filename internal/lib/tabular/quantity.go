package tabular

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const percent = "%"

// quantity returns the cell for a plain decimal that is shown with a unit.
func quantity(number, unit string) Cell {
	switch last, _ := utf8.DecodeLastRuneInString(unit); {
	case unit == percent:
		return Cell{Quantity, number + unit}
	case unicode.IsLetter(last):
		return Cell{Quantity, number + " " + unit}
	default:
		return Cell{Quantity, unit + number}
	}
}

// split returns the number and the unit that a [Quantity] shows: 15 and %.
func (c Cell) split() (number, unit string) {
	if number, ok := strings.CutSuffix(c.Text, percent); ok {
		return number, percent
	}
	return cutUnit(c.Text)
}

// value returns what a [Quantity] counts as in arithmetic: 0.15 for 15%.
func (c Cell) value() string {
	number, unit := c.split()
	if unit == percent {
		return shift(number, -2)
	}
	return number
}

// Percent returns 15 for a sheet's cell that shows 15%.
func (c Cell) Percent() (number string, ok bool) {
	number, unit := c.split()
	return number, c.Type == Quantity && unit == percent
}

// shift multiplies a plain decimal by a power of ten.
func shift(number string, places int) string {
	return readNumber(number+"e"+strconv.Itoa(places), '.')
}

// Unit returns the currency or percent sign that a sheet shows with the column's
// numbers. It is empty if there is none, and mixed is set if there are several.
func (c *Column) Unit() (unit string, mixed bool) { return c.unit, c.mixedUnits }
