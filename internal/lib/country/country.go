// Package country finds the ISO 3166 code of a country as people write it.
package country

import (
	"cmp"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// Code returns the two-letter code for a code or a name, or "" if it knows none. A name
// may be in English, German, French or Spanish or, for the commonest, the country's own language.
func Code(text string) string {
	text = strings.TrimSpace(text)
	if code := names()[strings.ToLower(text)]; code != "" {
		return code
	}
	if region, err := language.ParseRegion(text); err == nil && region.IsCountry() && text[0] > '9' {
		return region.Canonicalize().String()
	}
	return ""
}

// Name returns the English name for a code, and any other text as it is.
func Name(code string) string {
	if region, err := language.ParseRegion(code); err == nil && len(code) == 2 {
		return cmp.Or(display.English.Regions().Name(region), code)
	}
	return code
}

var names = sync.OnceValue(func() map[string]string {
	all := map[string]string{
		"uk": "GB", "great britain": "GB", "england": "GB", "scotland": "GB", "wales": "GB", "united states of america": "US", "u.s.": "US", "u.s.a.": "US",
		"the netherlands": "NL", "holland": "NL", "czech republic": "CZ", "nederland": "NL", "norge": "NO", "sverige": "SE", "danmark": "DK", "suomi": "FI",
		"italia": "IT", "polska": "PL", "brasil": "BR", "türkiye": "TR", "россия": "RU", "日本": "JP", "中国": "CN", "ελλάδα": "GR",
	}
	for _, first := range "ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		for _, second := range "ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
			region, err := language.ParseRegion(string([]rune{first, second}))
			if err != nil || !region.IsCountry() || region.Canonicalize() != region {
				continue
			}
			for _, words := range []*display.Dictionary{display.Spanish, display.French, display.German, display.English} {
				if name := words.Regions().Name(region); name != "" {
					all[strings.ToLower(name)] = region.String()
				}
			}
		}
	}
	return all
})
