package search

import (
	"regexp"
	"strings"
)

// A phone number is indexed by its digits as they were written. A query that could
// be one looks for every way in which the same number may have been written.

// phoneForm matches a phone number with an optional extension, and captures the number.
var phoneForm = regexp.MustCompile(`(?i)^\s*(?:tel:)?([-+./() 0-9\x{a0}\x{2010}-\x{2015}]{7,40}?)\s*(?:(?:[,;]?\s*ext\.?=?|x|#)\s*\d{1,6})?\s*$`)

// digitGroups returns those of a text that is a phone number, or nil.
func digitGroups(text string) []string {
	const longest = 60
	if len(text) > longest || !strings.ContainsAny(text, "0123456789") {
		return nil
	}
	if match := phoneForm.FindStringSubmatch(text); match != nil {
		return words(match[1])
	}
	return nil
}

// dialled returns a text that is a phone number as it would be typed without its
// gaps: whole, and without the first group, which may be a country's code.
func dialled(text string) []string {
	groups := digitGroups(text)
	if len(groups) == 0 {
		return nil
	}
	return []string{strings.Join(groups, ""), strings.Join(groups[1:], "")}
}

// countryCodes are the calling codes of ITU-T E.164. None begins another.
var countryCodes = strings.Fields(`1 7 20 27 30 31 32 33 34 36 39 40 41 43 44 45 46 47 48 49 51 52 53 54 55 56 57 58
	60 61 62 63 64 65 66 81 82 84 86 90 91 92 93 94 95 98 211 212 213 216 218 220 221 222 223 224 225 226 227 228 229
	230 231 232 233 234 235 236 237 238 239 240 241 242 243 244 245 246 247 248 249 250 251 252 253 254 255 256 257 258
	260 261 262 263 264 265 266 267 268 269 290 291 297 298 299 350 351 352 353 354 355 356 357 358 359 370 371 372 373
	374 375 376 377 378 380 381 382 383 385 386 387 389 420 421 423 500 501 502 503 504 505 506 507 508 509 590 591 592
	593 594 595 596 597 598 599 670 672 673 674 675 676 677 678 679 680 681 682 683 685 686 687 688 689 690 691 692 850
	852 853 855 856 880 886 960 961 962 963 964 965 966 967 968 970 971 972 973 974 975 976 977 992 993 994 995 996 998`)

// spellings returns the digits of each way to write the phone number that a text is.
func spellings(text string) (all []string) {
	const shortest, longestNational = 7, 10
	digits := strings.Join(digitGroups(text), "")
	write := func(national string, countries ...string) {
		if national = strings.TrimPrefix(national, "0"); len(national) < shortest {
			return
		}
		all = append(all, national, "0"+national)
		for _, code := range countries {
			all = append(all, code+national, code+"0"+national, "00"+code+national)
		}
	}
	abroad, isInternational := strings.CutPrefix(digits, "00")
	isInternational = isInternational || strings.Contains(text, "+")
	if !isInternational {
		write(digits, countryCodes...)
	}
	for _, code := range countryCodes {
		if national, ok := strings.CutPrefix(abroad, code); ok && (isInternational || len(digits) > longestNational) {
			write(national, code)
		}
	}
	return all
}
