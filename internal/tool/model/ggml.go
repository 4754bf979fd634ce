package model

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/x448/float16"
)

// A tensor is one entry in the index of a safetensors file. Its values are 32-bit floats.
type tensor struct {
	Shape   []int32  `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// ggmlNames turns the names of the published tensors into those of whisper.cpp.
var ggmlNames = strings.NewReplacer(
	"model.encoder.layer_norm", "encoder.ln_post", "model.decoder.layer_norm", "decoder.ln", "model.", "",
	"embed_positions.weight", "positional_embedding", "embed_tokens", "token_embedding", "layers", "blocks",
	"self_attn_layer_norm", "attn_ln", "encoder_attn_layer_norm", "cross_attn_ln", "final_layer_norm", "mlp_ln", "self_attn", "attn", "encoder_attn", "cross_attn",
	"k_proj", "key", "q_proj", "query", "v_proj", "value", "out_proj", "out", "fc1", "mlp.0", "fc2", "mlp.2",
)

// writeGGML writes a Whisper model, whose parts have passed their hashes, as whisper.cpp
// reads it: its measures, the mel filters, the tokens, and the tensors.
func writeGGML(file io.Writer, weights io.ReaderAt, vocabulary, preprocessor []byte) error {
	var indexSize int64
	var tensors map[string]tensor
	var words map[string]int
	var audio struct {
		Filters [][]float32 `json:"mel_filters"`
	}
	err := errors.Join(binary.Read(io.NewSectionReader(weights, 0, 8), binary.LittleEndian, &indexSize), json.Unmarshal(vocabulary, &words), json.Unmarshal(preprocessor, &audio))
	if err = cmp.Or(err, json.NewDecoder(io.NewSectionReader(weights, 8, indexSize)).Decode(&tensors)); err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	put := func(values any) { _ = binary.Write(out, binary.LittleEndian, values) } // Flush tells of a failure
	const magic, headWidth, halfPrecision = 0x67676d6c, 64, 1
	var layers int32
	for tensors[fmt.Sprintf("model.encoder.layers.%d.fc1.bias", layers)].Shape != nil {
		layers++
	}
	tokens, heard, said := tensors["model.decoder.embed_tokens.weight"].Shape, tensors["model.encoder.embed_positions.weight"].Shape, tensors["model.decoder.embed_positions.weight"].Shape
	width, bands := tokens[1], int32(len(audio.Filters))
	put([]int32{magic, tokens[0], heard[0], width, width / headWidth, layers, said[0], width, width / headWidth, layers, bands, halfPrecision, bands, int32(len(audio.Filters[0]))})
	put(slices.Concat(audio.Filters...))
	put(int32(len(words)))
	for _, word := range slices.SortedFunc(maps.Keys(words), func(a, b string) int { return words[a] - words[b] }) {
		put(int32(utf8.RuneCountInString(word)))
		put(tokenBytes(word))
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		if t := tensors[name]; strings.HasPrefix(name, "model.") {
			values := make([]byte, t.Offsets[1]-t.Offsets[0])
			if _, err := weights.ReadAt(values, 8+indexSize+t.Offsets[0]); err != nil {
				return err
			}
			putTensor(put, ggmlNames.Replace(name), t.Shape, values)
		}
	}
	return out.Flush()
}

// putTensor writes one with its sides in reverse, and a matrix at half the precision.
func putTensor(put func(any), name string, shape []int32, values []byte) {
	var halved int32
	if len(shape) > 1 && !strings.Contains(name, "positional") {
		for i := range len(values) / 4 {
			binary.LittleEndian.PutUint16(values[2*i:], float16.Fromfloat32(math.Float32frombits(binary.LittleEndian.Uint32(values[4*i:]))).Bits())
		}
		halved, values = 1, values[:len(values)/2]
	} else if strings.HasPrefix(name, "encoder.conv") {
		shape = append(shape, 1)
	}
	slices.Reverse(shape)
	put(append([]int32{int32(len(shape)), int32(len(name)), halved}, shape...))
	put([]byte(name))
	put(values)
}

// tokenBytes undoes GPT-2's spelling of bytes, in which those that are not printable become the characters from 256 on.
func tokenBytes(word string) (raw []byte) {
	for _, r := range word {
		switch n := r - 256; {
		case n < 0:
			raw = append(raw, byte(r))
		case n <= ' ':
			raw = append(raw, byte(n))
		case n < 67:
			raw = append(raw, byte(n+94))
		default:
			raw = append(raw, 173)
		}
	}
	return raw
}
