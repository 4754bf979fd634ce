package repair

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// value returns a member's value as a field takes it. If it cannot tell how that
// is, it returns the value as it was, and false.
func (d *draft) value(m member, f *schema.Field) (json.RawMessage, bool) {
	raw := json.RawMessage(cmp.Or(m.value.Raw, "null"))
	switch {
	case f.Name == customFields && m.value.IsObject() && len(d.custom().Fields) > 0:
		return d.nested(d.custom(), m.at, m.value), true
	case f.Type == schema.Object && f.Items == nil && m.value.IsObject():
		return d.nested(f, m.at, m.value), true
	case f.Type == schema.Array:
		return d.list(m, f)
	case f.Type == schema.Object || f.Type == schema.Any || f.Secret:
		return checked(f, raw)
	}
	if m.value = plain(m.value); m.value.Type == gjson.Null || m.value.Raw == `""` {
		return raw, !m.at.moved && !f.Required
	}
	if kind := d.refersTo(f); kind != "" && m.value.Type != gjson.JSON {
		id, ok := d.reference(m, f, kind)
		return schema.Marshal(id), ok
	}
	if mended := d.scalar(m, f); mended != nil {
		if value, ok := checked(f, mended); ok {
			return value, true
		}
	}
	return raw, false
}

// checked returns a value in its canonical form, if the field takes it.
func checked(f *schema.Field, raw json.RawMessage) (json.RawMessage, bool) {
	if value, problems := f.Check("", raw, schema.Lenient); problems == nil && value != nil {
		return value, true
	}
	return raw, false
}

func (d *draft) list(m member, f *schema.Field) (json.RawMessage, bool) {
	value := m.value
	if parsed := gjson.Parse(value.Str); parsed.IsArray() && gjson.Valid(value.Str) {
		value = parsed
	} else if value.IsObject() && f.Items.Type != schema.Object {
		value = inside(value)
	}
	items := value.Array()
	if value.Type == gjson.String && (m.at.moved || d.problem(m.at) != nil) && !f.IsFile() && f.Items.Type == schema.String {
		items = nil
		for part := range strings.FieldsFuncSeq(value.Str, func(r rune) bool { return r == ',' || r == ';' }) {
			items = append(items, gjson.ParseBytes(schema.Marshal(strings.TrimSpace(part))))
		}
	}
	item := f.Items.Clone()
	item.Name, item.Doc = f.Name, f.Doc
	mended, all := []json.RawMessage{}, true
	if f.IsFile() { // file1 and file2 are one list
		_ = json.Unmarshal(d.args[f.Name], &mended) // there may be none yet
	}
	for i, given := range items {
		if d.fields++; d.fields > maxFields {
			return json.RawMessage(m.value.Raw), false
		}
		one, ok := d.value(member{m.at.item(i), m.key, given}, item)
		mended, all = append(mended, one), all && ok
	}
	return schema.Marshal(mended), all
}

// envelopes are the names under which other products put a plain value, the
// innermost first.
var envelopes = strings.Fields(`id content plain_text value name start email phone_number url number checkbox
	text title rich_text select multi_select status date relation people to`)

// inside returns what an object holds under one of the [envelopes], or the object.
func inside(v gjson.Result) gjson.Result {
	members := v.Map()
	for _, key := range envelopes {
		if inner, ok := members[key]; ok && (len(members) <= 2 || key == "id") {
			return inner
		}
	}
	return v
}

// plain returns the value within lists of one and envelopes: {"select": {"name": "Gold"}}.
func plain(v gjson.Result) gjson.Result {
	for range schema.MaxDepth {
		inner := v
		if items := v.Array(); v.IsArray() && len(items) == 1 {
			inner = items[0]
		} else if v.IsObject() {
			inner = inside(v)
		}
		if inner.Raw == v.Raw {
			break
		}
		v = inner
	}
	return v
}

// scalar returns a value as it should be written, or nil.
func (d *draft) scalar(m member, f *schema.Field) json.RawMessage {
	text := strings.TrimSpace(m.value.String())
	if p := d.problem(m.at); p != nil && f.Format == schema.Expression {
		// Its allowed values are for one word of it, and its suggestion is all of it.
		if p.Suggestion == "" {
			return nil
		}
		return schema.Marshal(p.Suggestion)
	}
	if choices := d.choicesAt(m.at, f); choices != nil {
		return d.choose(m, f, choices)
	}
	if f.Type == schema.Integer || f.Type == schema.Number {
		return d.number(m, f, text)
	}
	if f.Name == "currency" {
		if code := cmp.Or(currency.Code(text), strings.Join(currencyWords()[compact(text)], ""), map[string]string{"$": "USD"}[text]); code != "" {
			return schema.Marshal(code)
		}
		return nil
	}
	if value, ok := checked(f, json.RawMessage(m.value.Raw)); ok {
		if d.problem(m.at) != nil && gjson.ParseBytes(value).Raw == m.value.Raw {
			return nil // it was refused for a reason that the schema does not have
		}
		return value
	}
	switch {
	case f.Type == schema.Boolean:
		if truth, ok := boolean(m.value); ok {
			return schema.Marshal(truth)
		}
	case f.Format == schema.Date || f.Format == schema.DateTime:
		return d.date(m.at, f, text)
	case f.Format == schema.URL && strings.Contains(text, ".") && !strings.ContainsAny(text, ":@ "):
		return schema.Marshal("https://" + text)
	case f.Format == schema.Email:
		if address, err := mail.ParseAddress(strings.TrimPrefix(text, "mailto:")); err == nil {
			return schema.Marshal(address.Address)
		}
	case m.value.IsArray() && f.Name == "pages":
		var pages []string
		for _, page := range m.value.Array() {
			pages = append(pages, page.String())
		}
		return schema.Marshal(strings.Join(pages, ","))
	}
	return nil
}

func boolean(v gjson.Result) (truth, ok bool) {
	word := strings.ToLower(v.String())
	truth = slices.Contains([]string{"true", "yes", "y", "on", "1"}, word)
	return truth, truth || slices.Contains([]string{"false", "no", "n", "off", "0"}, word)
}

// choices returns the values that a field allows, or nil. Where the workspace sets
// them, the field's description names the query that lists them.
func (d *draft) choices(f *schema.Field) []string {
	if f.Enum != nil || f.Type != schema.String {
		return f.Enum
	}
	suffix := "." + f.Name + "s"
	lister := d.find(func(o *op.Operation) bool {
		return o.Kind == op.KindQuery && strings.HasSuffix(o.ID, suffix) && mentions(f.Doc, nouns.Singular(o.Group()))
	})
	if lister == nil {
		return nil
	}
	var choices []string
	data, _ := d.read(lister.ID, schema.Args{})
	for _, choice := range data.Get(f.Name + "s").Array() {
		choices = append(choices, choice.String())
	}
	return choices
}

// choicesAt is [draft.choices], or else the values that the call's own error lists.
func (d *draft) choicesAt(at origin, f *schema.Field) []string {
	if p := d.problem(at); p != nil && p.Field == at.path && p.AllowedValues != nil && !p.Unknown() && f.Type == schema.String {
		return p.AllowedValues
	}
	return d.choices(f)
}

func (d *draft) choose(m member, f *schema.Field, choices []string) json.RawMessage {
	text := m.value.String()
	if choice, problem := schema.Choose("", text, choices); problem == nil {
		return schema.Marshal(choice)
	}
	if f.Enum == nil {
		d.flag(m.at, "must be one of the allowed values")
	}
	if !m.at.moved {
		d.note(m.at).AllowedValues = choices
	}
	choice := cmp.Or(synonym(text, choices), schema.Nearest(text, choices))
	if kind := d.kindNamed(compact(text)); slices.Contains(choices, kind) {
		choice = kind
	}
	for _, word := range slices.Backward(split(text)) { // "Closed Won", image/png
		if choice == "" && !slices.ContainsFunc(split(text), func(word string) bool { return word == "not" || word == "no" }) {
			choice = synonym(word, choices)
		}
	}
	if choice == "" {
		return nil
	}
	return schema.Marshal(choice)
}

// synonym returns the choice that a word stands for, or "".
func synonym(word string, choices []string) string {
	for _, sense := range append([]string{word}, valueWords()[compact(word)]...) {
		if i := slices.IndexFunc(choices, func(choice string) bool { return compact(choice) == compact(sense) }); i >= 0 && compact(sense) != "" {
			return choices[i]
		}
	}
	return ""
}

// quantity matches a number with any sign or unit around it: $1,250.50, 80%, 128k.
var quantity = regexp.MustCompile(`^([^\d\s.,-]{0,3})\s?(-?\d{1,3}(?:,\d{3})+|-?\d{0,15})(\.\d{1,9})?\s?([^\d\s.,]{0,8})$`)

// units gives what one of each is in the unit that fields have.
var units = map[string]float64{
	"": 1, "%": 1, "px": 1, "pt": 1, "dpi": 1, "deg": 1, "degree": 1, "°": 1, "fps": 1, "hz": 1, "khz": 1000, "kbps": 1, "lufs": 1, "p": 1,
}

// timeUnits gives the seconds in one of each.
var timeUnits = map[string]float64{
	"s": 1, "sec": 1, "second": 1, "ms": 0.001, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400,
}

// scaleOf returns what one of a unit is in a field's own, if that is known. A time
// is converted only for a field that says what it counts.
func scaleOf(unit string, f *schema.Field) (scale float64, known bool) {
	seconds, isTime := timeUnits[unit]
	if !isTime {
		scale, known = units[unit]
		return scale, known
	}
	if f.Format == schema.Seconds {
		return seconds, true
	}
	for _, word := range slices.Concat(stems(f.Name), stems(f.Doc)) {
		if own := timeUnits[word]; own > 0 && (len(word) > len("min") || word == "ms") {
			return seconds / own, true
		}
	}
	return 0, false
}

// number returns a number in the field's unit and range, or nil.
func (d *draft) number(m member, f *schema.Field, text string) json.RawMessage {
	words := split(m.key)
	keyUnit := ""
	if m.at.moved && len(words) > 1 && !strings.HasSuffix(f.Name, words[len(words)-1]) {
		keyUnit = nouns.Singular(words[len(words)-1]) // max_size_kb, duration_ms
	}
	parts := quantity.FindStringSubmatch(text)
	if f.Format == schema.Money || strings.HasSuffix(f.Name, "_cents") {
		return d.money(m, parts)
	}
	if size, err := humanize.ParseBytes(text + keyUnit); f.Format == schema.Bytes && err == nil {
		return schema.Marshal(size)
	}
	if value, ok := checked(f, json.RawMessage(m.value.Raw)); ok && units[keyUnit] <= 1 && timeUnits[keyUnit] == 0 {
		return value
	}
	if parts == nil || parts[1] != "" {
		return map[string]json.RawMessage{"channels mono": []byte("1"), "channels stereo": []byte("2")}[f.Name+" "+strings.ToLower(text)]
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(parts[2], ",", "")+parts[3], 64)
	unit := cmp.Or(nouns.Singular(strings.ToLower(parts[4])), keyUnit)
	scale, known := scaleOf(unit, f)
	if unit == "k" || !known && unit == keyUnit && timeUnits[unit] == 0 {
		scale, known = 1, true
	}
	if err != nil || !known {
		return nil
	}
	n *= scale
	least, most := *cmp.Or(f.Min, new(math.Inf(-1))), *cmp.Or(f.Max, new(math.Inf(1)))
	switch {
	case most == 1 && (unit == "%" || n > 1 && n <= 100):
		n /= 100
	case unit == "%" && most != 100:
		return nil // a share of something that is not known here
	case most == 100 && f.Type == schema.Integer && n > 0 && n < 1:
		n = math.Round(n * 100)
	case unit == "k" && n*1000 <= most:
		n *= 1000
	case f.Name == "bitrate" && n > most:
		n /= 1000
	case f.Name == "limit" && n > most:
		n = most
		if d.object.Lookup("cursor") != nil {
			d.advise(m.at, "For more, send the answer's next_cursor as cursor.")
		}
	case f.Type == schema.Integer && n >= least:
		n = math.Round(n)
	}
	return schema.Marshal(n)
}

// money returns an amount in minor units. One that was sent under another name,
// or with a fraction or a sign, is taken to be in whole units.
func (d *draft) money(m member, parts []string) json.RawMessage {
	if parts == nil {
		return nil
	}
	amount, ok := new(big.Rat).SetString(cmp.Or(strings.ReplaceAll(parts[2], ",", ""), "0") + parts[3])
	if !ok || parts[2]+parts[3] == "" {
		return nil
	}
	unit := parts[4]
	if factor := map[string]int64{"k": 1e3, "m": 1e6}[strings.ToLower(unit)]; factor != 0 {
		amount, unit = amount.Mul(amount, big.NewRat(factor, 1)), ""
	}
	isMinor := hasSuffix(compact(m.key), "cent", "minor", "unitamount")
	if isMinor && amount.IsInt() && parts[1]+parts[4] == "" && (parts[3] == "" || m.value.Type == gjson.Number) {
		return json.RawMessage(amount.RatString())
	}
	signed := cmp.Or(currency.Code(parts[1]), currency.Code(unit))
	code := strings.ToUpper(cmp.Or(signed, d.givenCurrency(), d.Workspace.Currency, "USD"))
	if !currency.HasSign(code, parts[1]) || !currency.HasSign(code, unit) {
		return nil
	}
	if signed != "" && d.object.Lookup("currency") != nil && d.givenCurrency() == "" {
		d.args["currency"] = schema.Marshal(code)
		d.advise(m.at, "Write "+d.spell("currency", d.args["currency"])+".")
	}
	amount.Mul(amount, big.NewRat(int64(math.Pow10(currency.Decimals(code))), 1))
	if !amount.IsInt() {
		return nil
	}
	d.advise(m.at, "Money is a whole number of minor units: "+excerpt(m.value.String())+" in "+code+" is "+amount.RatString()+".")
	return json.RawMessage(amount.RatString())
}

// givenCurrency returns the currency that the call names, under any name, or "".
func (d *draft) givenCurrency() string {
	for _, object := range append(d.given.Get("@values").Array(), d.given) {
		for key, value := range object.Map() {
			if text := plain(value).String(); strings.Contains(compact(key), "currency") {
				return cmp.Or(currency.Code(text), strings.Join(currencyWords()[compact(text)], ""))
			}
		}
	}
	return ""
}
