package ffmpeg

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Tempo returns the filters that change a sound's speed by a factor, and keep its pitch.
// One of them is good for no more than a doubling or a halving.
func Tempo(factor float64) string {
	stages := math.Max(1, math.Ceil(math.Abs(math.Log2(factor))))
	stage := "atempo=" + strconv.FormatFloat(math.Pow(factor, 1/stages), 'f', 8, 64)
	return strings.Join(slices.Repeat([]string{stage}, int(stages)), ",")
}
