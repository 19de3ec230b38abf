package codec_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/codec"
	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
	"github.com/swarmpact/swarmpact/internal/wire"
)

var mutations = flag.Int("mutations", 1500, "how many changed documents to try for each kind")

// requireSameDecoding fails if the generated decoder accepts what reflection does not, or reads another
// value. It returns whether it accepted.
func requireSameDecoding(t *testing.T, k *document.Kind, data []byte) bool {
	generated, reflected := reflect.New(k.Type).Interface(), reflect.New(k.Type).Interface()
	var w codec.Writer
	if !w.Decode(data, generated) {
		return false
	}
	report := wire.Decode(data, reflected, wire.Options{Open: k.Open})
	require.Empty(t, report.Problems(), "%s %q", k.Name, data)
	require.Equal(t, reflected, generated, "%s %q", k.Name, data)
	require.Equal(t, digestOf(new(codec.Writer), reflected), digestOf(&w, generated), "%s %q", k.Name, data)
	// Both decoders use package lex, and jsontext does not.
	require.True(t, jsontext.Value(bytes.TrimPrefix(data, []byte("\ufeff"))).IsValid(), "%q", data)
	return true
}

// digestOf returns a digest that covers a document's list. A Writer that decoded it may take the list from the input.
func digestOf(w *codec.Writer, pointer any) contract.Digest {
	switch v := pointer.(type) {
	case *contract.ObservationV1:
		return w.ObservationV1Digest(*v)
	case *contract.ObservationV2:
		return w.ObservationV2Digest(*v)
	case *contract.ObservationV1Request:
		return w.ObservationV1Digest(v.Observation)
	case *contract.ObservationV2Request:
		return w.ObservationV2Digest(v.Observation)
	case *contract.SnapshotDocument:
		return w.SnapshotDocumentDigest(*v)
	case *contract.TargetSet:
		return w.TargetSetDigest(*v)
	}
	return ""
}

// requireSameEncoding fails unless the generated check agrees with reflection, both ways, and the
// generated encoder with encoding/json and a general canonicalizer. It returns the JSON of a valid value.
func requireSameEncoding(t require.TestingT, pointer any) []byte {
	var w codec.Writer
	got, report := w.Encode(pointer), wire.Check(pointer)
	require.Equal(t, len(report.Problems()) == 0, got != nil, "%+v: %v", pointer, report.Problems())
	if got == nil {
		return nil
	}
	var want jsontext.Value
	want, err := json.Marshal(pointer)
	require.NoError(t, err)
	require.NoError(t, want.Canonicalize())
	require.Equal(t, string(want), string(got))

	v := reflect.ValueOf(pointer).Elem()
	require.Equal(t, len(got), wire.ShapeOf(v.Type()).Size(v))
	return got
}

func TestBothPathsAgreeOnVectorsAndMutations(t *testing.T) {
	documents := wiretest.Documents(t)
	for i, k := range document.All {
		var accepted [][]byte
		for _, data := range documents[k.Name] {
			if requireSameDecoding(t, k, data) && len(data) < 2000 {
				canonical := jsontext.Value(bytes.Clone(data))
				_ = canonical.Canonicalize() // with a byte order mark it stays as it is
				accepted = append(accepted, data, canonical)
			}
			requireOrdinaryFormsAccepted(t, k, data)
		}
		require.NotEmpty(t, accepted, k.Name)

		random, verdicts := rand.New(rand.NewPCG(1, uint64(i))), map[bool]int{}
		for range *mutations {
			data := wiretest.Mutate(random, accepted[random.IntN(len(accepted))])
			ok := requireSameDecoding(t, k, data)
			if verdicts[ok]++; ok {
				accepted = append(accepted, data)
			}
		}
		require.Greater(t, min(verdicts[true], verdicts[false]), *mutations/40, "%s: both verdicts are tried", k.Name)
	}
}

// requireOrdinaryFormsAccepted keeps the generated decoder from passing by accepting nothing.
func requireOrdinaryFormsAccepted(t *testing.T, k *document.Kind, data []byte) {
	pointer := reflect.New(k.Type).Interface()
	if report := wire.Decode(data, pointer, wire.Options{Open: k.Open}); len(report.Problems()) > 0 {
		return
	}
	declared, err := json.Marshal(pointer)
	require.NoError(t, err)
	spaced := jsontext.Value(bytes.Clone(declared))
	require.NoError(t, spaced.Indent())
	forms := [][]byte{requireSameEncoding(t, pointer), declared, []byte("\ufeff\r\n" + strings.ReplaceAll(string(spaced), `": `, "\"\t: ") + "\n")}
	if k.Open {
		forms = append(forms, append([]byte(`{"newer":{"a":[1.5e3,null,"é\n"]},`), declared[1:]...))
	}
	for _, form := range forms {
		require.True(t, requireSameDecoding(t, k, form), "%s %q", k.Name, form)
	}
}

func TestBothPathsAgreeOnValues(t *testing.T) {
	for _, k := range document.All {
		verdicts := map[bool]int{}
		wiretest.Check(t, func(drawing *rapid.T) {
			for range 3 {
				pointer := reflect.New(k.Type)
				pointer.Elem().Set(reflect.ValueOf(wiretest.Faulty(drawing, k.Type)))
				verdicts[requireSameEncoding(drawing, pointer.Interface()) != nil]++
				data, err := json.Marshal(pointer.Interface())
				require.NoError(drawing, err)
				requireSameDecoding(t, k, data)
			}
		})
		require.Positive(t, verdicts[true], k.Name)
	}
}

// Each field of a full document gets, in turn, values on both sides of every rule.
func TestBothPathsAgreeOnEveryField(t *testing.T) {
	documents := wiretest.Documents(t)
	for _, k := range document.All {
		pointer := reflect.New(k.Type).Interface()
		require.True(t, new(codec.Writer).Decode(fullest(k, documents[k.Name]), pointer), k.Name)
		wiretest.EachField(pointer, func(_ string, field reflect.Value) {
			switch {
			case field.Kind() == reflect.Bool:
				wiretest.Change(field)
				requireSameEncoding(t, pointer)
			case field.CanInt():
				for _, n := range []int64{-1, 0, 1, 2, contract.MaxInteger, contract.MaxInteger + 1} {
					field.SetInt(n)
					requireSameEncoding(t, pointer)
				}
			case field.CanFloat():
				for _, x := range []float64{-1, math.Copysign(0, -1), 1e-7, 1e21, math.Inf(1), math.NaN()} {
					field.SetFloat(x)
					requireSameEncoding(t, pointer)
				}
			default:
				for _, text := range []string{"", "a", "a/b", "\xff", "<\"\u2028\\", "\x00\n\x7f", strings.Repeat("x", 129)} {
					wiretest.SetText(field, text)
					requireSameEncoding(t, pointer)
				}
			}
		})
	}
}

// fullest returns the longest accepted document, apart from those that try a long string.
func fullest(k *document.Kind, documents [][]byte) (best []byte) {
	for _, data := range documents {
		if len(data) > len(best) && !bytes.Contains(data, []byte("xxxx")) && new(codec.Writer).Decode(data, reflect.New(k.Type).Interface()) {
			best = data
		}
	}
	return best
}

func TestAmountsAreTheNearestDouble(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 30 * *mutations {
		text := strconv.FormatUint(random.Uint64()>>random.IntN(1+i%2*63), 10)
		if point := 1 + random.IntN(len(text)); point < len(text) {
			text = text[:point] + "." + text[point:]
		}
		if i%3 == 0 { // at or next to the midpoint of two doubles
			text = strconv.FormatUint(1<<52+random.Uint64N(1<<52), 10) + []string{".5", ".499", ".501"}[random.IntN(3)]
		}
		want, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		var sample contract.NodeMetricsSample
		ok := new(codec.Writer).Decode([]byte(`{"timestamp":0,"memoryUsedMB":0,"memoryAvailableMB":0,"cpuUsagePercent":`+text+`}`), &sample)
		if !ok || sample.CPUUsagePercent != want {
			t.Fatalf("%s: accepted %v, read %v", text, ok, sample.CPUUsagePercent)
		}
	}
}

func FuzzBothPathsAgree(f *testing.F) {
	documents := wiretest.Documents(f)
	for i, k := range document.All {
		f.Add(uint8(i), fullest(k, documents[k.Name]))
	}
	f.Fuzz(func(t *testing.T, index uint8, data []byte) {
		k := document.All[int(index)%len(document.All)]
		requireSameDecoding(t, k, data)
		requireOrdinaryFormsAccepted(t, k, data)
	})
}
