package schema

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
)

type sized struct {
	Tags  []string `json:"tags" is:"max=100" doc:"Few."`
	Paths []string `json:"paths" is:"max=10000" doc:"Many."`
	Steps []struct {
		Tags []string `json:"tags" is:"max=100" doc:"Few."`
	} `json:"steps" is:"max=10" doc:"Nested."`
	Free Args `json:"free" doc:"Anything."`
}

func TestHugeInputsAreRefusedUnparsed(t *testing.T) {
	ones := `[` + strings.Repeat("1,", 500_000) + `1]`
	var names strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&names, `"k%d":1,`, i)
	}
	for want, input := range map[string]string{
		"tags: This field must have at most 100 items":          `{"tags":` + ones + `}`,
		"steps[1].tags: This field must have at most 100 items": `{"steps":[{},{"tags":` + ones + `}]}`,
		"Another 199900 bad fields are not listed.":             `{` + names.String() + `"tags":[]}`,
		"more than 100000 JSON values":                          `{"free":{"a":` + ones + `}}`,
		"100000 JSON values":                                    `{"tags":` + ones + `} and more`,
	} {
		f, data := For[sized](), []byte(input)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, problems, err := f.Bind(data, nil, Strict)
		runtime.ReadMemStats(&after)
		if got := fmt.Sprint(problems, err); !strings.Contains(got, want) || len(problems) > fault.MaxFieldErrors || err != nil && !errors.Is(err, fault.BadRequest) {
			t.Errorf("got %d problems, %.300s; want %s", len(problems), got, want)
		}
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 256<<10 {
			t.Errorf("%s: the refusal took %d bytes", want, spent)
		}
	}
}

func TestLargeInputsThatAreValidPassTheScreen(t *testing.T) {
	input := `{"paths":[` + strings.Repeat(`"a",`, 9999) + `"b"],"tags":["\"` + strings.Repeat(",[{", MaxValues) + `"]}`
	if n := countValues(input); n != 10_003 {
		t.Errorf("counted %d values", n)
	}
	if problems := For[sized]().screen([]byte(input)); problems != nil {
		t.Error(problems)
	}
}
