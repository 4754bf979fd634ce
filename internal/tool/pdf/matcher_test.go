package pdf

import (
	"regexp"
	"testing"
)

func TestAnIBANIsFoundHoweverItIsWritten(t *testing.T) {
	for _, iban := range []string{"DE02120300000000202051", "de02 1203 0000 0000 2020 51", "DE02-1203-0000-0000-2020-51", "gb29 nwbk 6016 1331 9268 19"} {
		if got := regexp.MustCompile(presets["iban"]).FindString("Pay to " + iban + " this week"); got != iban {
			t.Errorf("found %q of %q", got, iban)
		}
	}
}
