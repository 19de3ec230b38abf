package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/contract"
)

const stdinName = "-"

// displayName returns a file's name for messages.
func displayName(name string) string {
	if name == stdinName {
		return "standard input"
	}
	return name
}

// oneStdin refuses a call that would read standard input twice.
func oneStdin(names ...string) error {
	seen := false
	for _, name := range names {
		if name == stdinName && seen {
			return errors.New("standard input can be read only once; name a file for the other input")
		}
		seen = seen || name == stdinName
	}
	return nil
}

// readText returns a file, or standard input for "-", as UTF-8 without a byte order mark. An input over
// 16 MiB is an invalid one.
func readText(cmd *cobra.Command, name string) ([]byte, error) {
	data, err := readDocument(cmd, name)
	if len(data) > contract.MaxDocumentBytes {
		return nil, invalid(fmt.Errorf("%s: must be at most 16 MiB", displayName(name)))
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

// readDocument returns a file as UTF-8 for a strict parser, which checks its size and its byte order
// mark. It stops reading one byte past the limit.
func readDocument(cmd *cobra.Command, name string) ([]byte, error) {
	source := cmd.InOrStdin()
	if name != stdinName {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, contract.MaxDocumentBytes+1))
	if err != nil || len(data) > contract.MaxDocumentBytes {
		return data, err
	}
	return toUTF8(data), nil
}

// toUTF8 converts UTF-16, as Windows PowerShell redirects output. Without a byte order mark it goes by
// the first character, which is ASCII in JSON. What is not UTF-16 becomes a byte that is not UTF-8, so
// that the parser points at it; the usual decoders would put U+FFFD there.
func toUTF8(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case len(data) < 2:
		return data
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		order = binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		order = binary.BigEndian
	default:
		return data
	}
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); r == utf8.RuneError {
				break
			}
			data = data[2:]
		}
		text = utf8.AppendRune(text, r)
	}
	if len(data) > 0 {
		text = append(text, 0xff)
	}
	return text
}
