package control

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/schema"
)

// decimal matches a number as the console writes one: 1250, 1,250.5 or -.5. A comma
// only ever parts thousands, so that 12,5 is refused and not read as 125.
var decimal = regexp.MustCompile(`^([-+]?)([1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.(\d*))?$`)

// splitDecimal returns a number's sign and its digits on each side of the point.
func splitDecimal(text string) (sign, whole, fraction string, ok bool) {
	match := decimal.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || match[2]+match[3] == "" {
		return "", "", "", false
	}
	whole = cmp.Or(strings.TrimLeft(strings.ReplaceAll(match[2], ",", ""), "0"), "0")
	return strings.TrimPrefix(match[1], "+"), whole, strings.TrimRight(match[3], "0"), true
}

// numberType is a number, a size such as 2 MB, or a length of time such as 1:30.
type numberType struct{}

func (numberType) widget() string { return "text" }

func (numberType) fill(c *Control, data json.RawMessage) {
	text := string(data)
	if c.Type == schema.Number {
		text = strconv.FormatFloat(as[float64](data), 'f', -1, 64) // never with an exponent
	}
	if n := as[uint64](data); c.Format == schema.Bytes && n > 0 {
		for _, short := range []string{humanize.Bytes(n), humanize.IBytes(n)} {
			if back, _ := humanize.ParseBytes(short); back == n {
				text = strings.Replace(short, ".0 ", " ", 1)
				break
			}
		}
	}
	c.values.Set(c.Path, text)
}

func (numberType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	text := strings.TrimSpace(c.Text())
	if sign, whole, fraction, ok := splitDecimal(text); ok {
		return json.RawMessage(strings.TrimSuffix(sign+whole+"."+fraction, ".")), nil
	}
	withUnits := schema.Field{Type: c.Type, Format: c.Format}
	if value, _ := withUnits.Check(path, schema.Marshal(text), schema.Lenient); value != nil && !strings.Contains(text, ",") {
		return value, nil
	}
	switch {
	case c.Format == schema.Bytes:
		return problem(path, "must be a size, such as 500 kB or 1.5 GB")
	case c.Format == schema.Seconds:
		return problem(path, "must be a time, such as 90 or 1:30")
	case c.Type == schema.Integer:
		return problem(path, "must be a whole number, such as 1600")
	default:
		return problem(path, "must be a number, such as 12.5")
	}
}

// moneyType is an amount, typed in whole units and stored in minor ones.
type moneyType struct{}

func (moneyType) widget() string { return "text" }

func (moneyType) fill(c *Control, data json.RawMessage) {
	c.values.Set(c.Path, strings.ReplaceAll(amount(as[int64](data), c.form.currency()), ",", ""))
}

// value moves the point and so rounds nothing.
func (moneyType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	sign, whole, fraction, ok := splitDecimal(c.Text())
	code := c.form.currency()
	digits := currency.Decimals(code)
	switch {
	case !ok:
		return problem(path, "must be an amount, such as 1250 or 19.99")
	case len(fraction) > 0 && digits == 0:
		return problem(path, "must be a whole number in %s", code)
	case len(fraction) > digits:
		return problem(path, "must have at most %d decimals in %s", digits, code)
	}
	minor, err := strconv.ParseInt(sign+whole+fraction+strings.Repeat("0", digits-len(fraction)), 10, 64)
	if err != nil {
		return problem(path, "is too large a number")
	}
	return schema.Marshal(minor), nil
}

func (f *Form) currency() string {
	return strings.ToUpper(cmp.Or(strings.TrimSpace(f.Values.Get("currency")), f.Currency))
}

// Money writes an amount that is given in a currency's minor units: 1,250.50 USD.
func Money(minor int64, code string) string {
	return strings.TrimSpace(amount(minor, code) + " " + code)
}

func amount(minor int64, code string) string {
	if minor < 0 {
		return "-" + amount(-max(minor, -schema.MaxInteger), code)
	}
	digits, unit := currency.Decimals(code), int64(1)
	for range digits {
		unit *= 10
	}
	text := humanize.Comma(minor / unit)
	if minor%unit != 0 {
		text += fmt.Sprintf(".%0*d", digits, minor%unit)
	}
	return text
}
