package control

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

var spellings = map[string]string{
	"id": "ID", "url": "URL", "uri": "URI", "mcp": "MCP", "mime": "type", "sha256": "SHA-256", "http": "HTTP", "pdf": "PDF",
	"ocr": "OCR", "gif": "GIF", "dpi": "DPI", "crm": "CRM", "api": "API", "sql": "SQL", "vat": "VAT", "totp": "TOTP",
	"iban": "IBAN", "bic": "BIC", "ubl": "UBL",
}

// Label turns a field's name into words: Postal code, or Company for company_id.
func Label(name string) string {
	if whole := wholeLabels[name]; whole != "" {
		return whole
	}
	if stem, ok := strings.CutSuffix(name, "_ids"); ok {
		name = stem + "s"
		if stem, ok := strings.CutSuffix(name, "nys"); ok {
			name = stem + "nies"
		}
	}
	for _, suffix := range []string{"_id", "_at", "_cents", "_ms"} {
		name = strings.TrimSuffix(name, suffix)
	}
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = cmp.Or(spellings[word], word)
	}
	return Capitalize(strings.Join(words, " "))
}

// wholeLabels are for the names that would mean something else without their ending.
var wholeLabels = map[string]string{"external_id": "External ID", "message_id": "Message ID", "tax_id": "Tax ID", "buyer_tax_id": "Buyer's tax ID", "publish_at": "Publish at"}

// Capitalize returns a text with its first letter in upper case.
func Capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// FieldLabel is [Label] for a field, which may be a custom one or a tool's input.
func FieldLabel(f *schema.Field) string {
	switch {
	case !IsFile(f) || f.Name != "input" && f.Name != "id":
		return Label(strings.TrimPrefix(f.Name, "custom_fields."))
	case f.Type == schema.Array:
		return "Files"
	default:
		return "File"
	}
}

var snakeCase = regexp.MustCompile(`^[a-z0-9]+(_[a-z0-9]+)+$`)

// ChoiceLabel is how a choice is shown, in a menu as in a cell: in progress.
func ChoiceLabel(value string) string {
	if snakeCase.MatchString(value) {
		return strings.ReplaceAll(value, "_", " ")
	}
	return value
}

// YesNo is how a boolean is shown.
func YesNo(truth bool) string {
	if truth {
		return "yes"
	}
	return "no"
}

// Sentence returns a problem as a sentence about a label. It lists the allowed
// values only if asked, since a menu shows them already.
func Sentence(label string, problem fault.FieldError, listAllowed bool) string {
	text := problem.Message
	if rest, ok := strings.CutPrefix(text, "This field "); ok {
		text = rest
	}
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsLower(first) {
		text = label + " " + text
	}
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") {
		text += "."
	}
	if problem.Suggestion != "" {
		text += " Did you mean '" + problem.Suggestion + "'?"
	} else if listAllowed && len(problem.AllowedValues) > 0 {
		text += " Allowed: " + strings.Join(problem.AllowedValues, ", ") + "."
	}
	return text
}

// Help is the field's documentation, as far as it concerns somebody who has the control.
func (c *Control) Help() string {
	doc := c.Doc
	if c.depth > 0 {
		return "" // it would be repeated in every row
	}
	if strings.EqualFold(doc, c.Label+".") {
		doc = ""
	}
	switch c.kind.(type) {
	case secretType:
		if c.Min != nil && c.Twice {
			return strings.TrimSpace(fmt.Sprintf("%s At least %.0f characters.", doc, *c.Min))
		}
	case expressionType:
		return cmp.Or(doc, `A condition, such as status == "open" and due_at < today().`)
	case moneyType:
		return "Such as 1250 or 19.99."
	case timeType:
		return strings.TrimSpace(doc + " The time is optional, and in " + c.Zone() + ".")
	case referenceType, filesType:
		if mentionsID.MatchString(doc) {
			return ""
		}
	case choiceType:
		if mentionsOperation.MatchString(doc) {
			return ""
		}
	case pairsType, groupType, listType:
		if strings.Contains(doc, `{"`) {
			return ""
		}
	}
	return doc
}

var (
	mentionsID        = regexp.MustCompile(`\bids?\b`)
	mentionsOperation = regexp.MustCompile(`\b[a-z_]+\.[a-z_]+\b`)
)
