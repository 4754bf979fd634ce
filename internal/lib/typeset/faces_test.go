package typeset

import "testing"

func TestFontsOfTheWantedWeightComeFirst(t *testing.T) {
	paths := []string{"Sans-Black.ttc", "Sans-Bold.ttc", "Sans-BoldItalic.ttf", "Sans-Regular.ttc", "Serif-Regular.ttc"}
	for bold, want := range map[bool]string{false: "Sans-Regular.ttc", true: "Sans-Bold.ttc"} {
		if sortByStyle(paths, bold); paths[0] != want {
			t.Errorf("with bold %v the order is %v, want %s first", bold, paths, want)
		}
	}
}
