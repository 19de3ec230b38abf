package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"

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

// toUTF8 converts UTF-16 that has a byte order mark, as Windows PowerShell redirects output.
func toUTF8(data []byte) []byte {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data)
	if err != nil {
		return data
	}
	// The decoder writes U+FFFD for what is damaged. The parser must refuse that, or the repair would be digested.
	return bytes.ReplaceAll(text, []byte("\ufffd"), []byte("\xff"))
}
