package redisstore

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

const (
	formatMark = "1:"

	// headerLength is that of the mark, the version and a colon. commitScript has the same number.
	headerLength = len(formatMark) + 16 + 1
)

func encode(version int64, value []byte) []byte {
	var digits [8]byte
	binary.BigEndian.PutUint64(digits[:], uint64(version))
	out := append(make([]byte, 0, headerLength+len(value)), formatMark...)
	out = append(hex.AppendEncode(out, digits[:]), ':')
	return append(out, value...)
}

func decode(key, stored string) (controller.Record, error) {
	if len(stored) >= headerLength && strings.HasPrefix(stored, formatMark) && stored[headerLength-1] == ':' {
		digits := stored[len(formatMark) : headerLength-1]
		version, err := strconv.ParseUint(digits, 16, 63)
		if err == nil && version > 0 && digits == strings.ToLower(digits) { // commitScript compares the text
			return controller.Record{Key: key, Version: int64(version), Value: []byte(stored[headerLength:])}, nil
		}
	}
	return controller.Record{}, fmt.Errorf("%w: the field %q is not in Redis format 1", controller.ErrStoredFormat, key)
}
