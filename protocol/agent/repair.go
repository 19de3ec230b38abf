package agent

import (
	"strings"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// cutMark replaces the middle of a text that is too long.
const cutMark = "\n[…]\n"

// repairSample returns a valid sample, without writing through the pointers of s.
func repairSample(s contract.NodeMetricsSample, now contract.Millis) contract.NodeMetricsSample {
	s.Timestamp = repairTime(s.Timestamp, now)
	repairReadings(&s.CPUUsagePercent, &s.MemoryUsedMB, &s.MemoryAvailableMB)
	for _, rate := range []**float64{&s.NetworkRxBytesPerSec, &s.NetworkTxBytesPerSec} {
		if *rate != nil && !rule.Amount(**rate) {
			*rate = nil
		}
	}
	return s
}

func repairMetrics(m contract.NodeMetrics, now contract.Millis) contract.NodeMetrics {
	m.Timestamp = repairTime(m.Timestamp, now)
	repairReadings(&m.CPUUsagePercent, &m.MemoryUsedMB, &m.MemoryAvailableMB, &m.DiskUsedGB, &m.DiskAvailableGB)
	if !rule.Count(m.ContainerCount) {
		m.ContainerCount = 0
	}
	return m
}

func repairTime(t, now contract.Millis) contract.Millis {
	if t == 0 || !rule.Time(t) {
		return now
	}
	return t
}

func repairReadings(readings ...*float64) {
	for _, reading := range readings {
		if !rule.Amount(*reading) {
			*reading = 0
		}
	}
}

// safeText makes the application's text valid and masks the token, since a controller stores and shows it.
func (a *Agent) safeText(text string) string {
	return repairText(a.client.redact().text(text), contract.MaxTextLength)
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
