package bench

import (
	"bytes"
	"encoding/json"
	"io"
	"unsafe"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/encoder"
	goccy "github.com/goccy/go-json"
	goccyv2 "github.com/goccy/go-json/v2"
)

// library is another JSON library, set up to be as fast as it can.
//
// sonic and goccy leave decoded strings in the input instead of copying them, and neither escapes HTML
// nor checks UTF-8. They let repeated, unknown and null members through. goccy's v2 is the strict one:
// it refuses repeated members and bad UTF-8, though still not null.
type library struct {
	name      string
	unmarshal func(data []byte, v any) error
	marshal   func(v any) ([]byte, error)
	write     func(out io.Writer, v any) error // the same bytes, without allocating them
}

func libraries() []library {
	fastest := sonic.Config{NoValidateJSONMarshaler: true, NoValidateJSONSkip: true, CaseSensitive: true}.Froze()
	var buffer []byte
	noCopy := []goccy.DecodeOptionFunc{goccy.DecodeNoCopyString()}
	raw := []goccy.EncodeOptionFunc{goccy.DisableHTMLEscape(), goccy.DisableNormalizeUTF8()}
	var line withoutNewline
	goccyEncoder, standardEncoder := goccy.NewEncoder(&line), json.NewEncoder(&line)
	goccyEncoder.SetEscapeHTML(false)

	return []library{{
		"sonic",
		func(data []byte, v any) error {
			return fastest.UnmarshalFromString(unsafe.String(unsafe.SliceData(data), len(data)), v)
		},
		fastest.Marshal,
		func(out io.Writer, v any) error {
			buffer = buffer[:0]
			if err := encoder.EncodeInto(&buffer, v, 0); err != nil {
				return err
			}
			_, err := out.Write(buffer)
			return err
		},
	}, {
		"goccy",
		func(data []byte, v any) error { return goccy.UnmarshalWithOption(data, v, noCopy...) },
		func(v any) ([]byte, error) { return goccy.MarshalWithOption(v, raw...) },
		func(out io.Writer, v any) error {
			line.out = out
			return goccyEncoder.EncodeWithOption(v, raw...)
		},
	}, {
		"goccy-v2",
		func(data []byte, v any) error { return goccyv2.Unmarshal(data, v) },
		func(v any) ([]byte, error) { return goccyv2.Marshal(v) },
		func(out io.Writer, v any) error { return goccyv2.MarshalWrite(out, v) },
	}, {
		"encoding-json",
		json.Unmarshal,
		json.Marshal,
		func(out io.Writer, v any) error {
			line.out = out
			return standardEncoder.Encode(v)
		},
	}}
}

// withoutNewline drops the line break that an Encoder puts after a value.
type withoutNewline struct{ out io.Writer }

func (w *withoutNewline) Write(p []byte) (int, error) {
	_, err := w.out.Write(bytes.TrimSuffix(p, []byte("\n")))
	return len(p), err
}
