package agent

import (
	"strings"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// cutMark stands where the middle of a text was taken out.
const cutMark = "\n[…]\n"

// repairSample returns a valid sample, without writing through the pointers of s.
func repairSample(s contract.NodeMetricsSample, now contract.Millis) contract.NodeMetricsSample {
	if s.Timestamp == 0 || !rule.Time(s.Timestamp) {
		s.Timestamp = now
	}
	for _, reading := range []*float64{&s.CPUUsagePercent, &s.MemoryUsedMB, &s.MemoryAvailableMB} {
		if !rule.Amount(*reading) {
			*reading = 0
		}
	}
	for _, rate := range []**float64{&s.NetworkRxBytesPerSec, &s.NetworkTxBytesPerSec} {
		if *rate != nil && !rule.Amount(**rate) {
			*rate = nil
		}
	}
	return s
}

// repairText returns text as UTF-8 of at most limit code points. It cuts out the middle, because a
// command's output says at its start what ran and at its end how that went.
func repairText(text string, limit int) string {
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	head, tail := 0, len(text)
	for kept := range limit - utf8.RuneCountInString(cutMark) {
		if kept%2 == 0 {
			_, size := utf8.DecodeRuneInString(text[head:])
			head += size
		} else {
			_, size := utf8.DecodeLastRuneInString(text[:tail])
			tail -= size
		}
	}
	return text[:head] + cutMark + text[tail:]
}
