package schema_test

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/schema"
)

func TestSuggest(t *testing.T) {
	names := strings.Fields("amount_cents company_name company_id image_ocr pdf_ocr contacts_create note")
	for word, want := range map[string]string{
		"amount": "amount_cents", "company": "company_id company_name", "OCR": "image_ocr pdf_ocr",
		"create-contact": "contacts_create", "id": "", "price": "", "quote": "", "onte": "note",
	} {
		if got := strings.Join(schema.Suggest(word, names, 3), " "); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
