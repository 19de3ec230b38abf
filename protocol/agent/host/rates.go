package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	psnet "github.com/shirou/gopsutil/v4/net"
)

// shortestWindow is the least time over which a rate is measured. Linux counts CPU time in steps of 10 ms.
const shortestWindow = 100 * time.Millisecond

// meter keeps the last two readings of counters that only grow.
type meter[T any] struct {
	mu   sync.Mutex
	last window[T]
}

// window is two readings and their times.
type window[T any] struct {
	from, to   T
	start, end time.Time
}

// advance takes a reading and returns the window since the previous one. The first call takes both
// readings. A call within shortestWindow of the previous one gets the same window again.
func (m *meter[T]) advance(ctx context.Context, read func(context.Context) (T, error)) (window[T], error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	previous := m.last
	if previous.end.IsZero() {
		first, err := read(ctx)
		if err != nil {
			return previous, err
		}
		previous = window[T]{to: first, end: time.Now()}
		select {
		case <-ctx.Done():
			return previous, ctx.Err()
		case <-time.After(shortestWindow):
		}
	} else if time.Since(previous.end) < shortestWindow {
		return previous, nil
	}
	reading, err := read(ctx)
	if err != nil {
		return previous, err
	}
	m.last = window[T]{from: previous.to, to: reading, start: previous.end, end: time.Now()}
	return m.last, nil
}

// cpuTimes is the seconds that all cores together have been busy, held up by a hypervisor, and idle.
type cpuTimes struct{ busy, steal, idle float64 }

// cpuPercent does not use gopsutil's Percent, which keeps one previous reading for the whole process.
func cpuPercent(ctx context.Context, m *meter[cpuTimes]) (float64, error) {
	w, err := m.advance(ctx, readCPU)
	if err != nil {
		return 0, fmt.Errorf("reading CPU use: %w", err)
	}
	busy := w.to.busy - w.from.busy + max(0, w.to.steal-w.from.steal) // steal can fall in a live migration
	idle := max(0, w.to.idle-w.from.idle)                             // and iowait at any time
	if busy <= 0 {
		return 0, nil
	}
	return 100 * (busy / (busy + idle)), nil
}

func readCPU(ctx context.Context) (cpuTimes, error) {
	all, err := cpu.TimesWithContext(ctx, false)
	if err != nil {
		return cpuTimes{}, err
	}
	if len(all) == 0 {
		return cpuTimes{}, errors.New("the system gives no CPU times")
	}
	t := all[0] // User and Nice include the time of guests
	return cpuTimes{busy: t.User + t.Nice + t.System + t.Irq + t.Softirq, steal: t.Steal, idle: t.Idle + t.Iowait}, nil
}

// traffic is the counters of the interfaces that count, by name.
type traffic map[string]psnet.IOCountersStat

// networkRates compares each interface with itself, because containers' interfaces come and go. One that
// is new, or whose counters were reset, counts from the next window.
func networkRates(ctx context.Context, m *meter[traffic]) (rx, tx *float64, err error) {
	w, err := m.advance(ctx, readTraffic)
	if err != nil {
		return nil, nil, fmt.Errorf("reading network use: %w", err)
	}
	var received, sent uint64
	for name, to := range w.to {
		if from, ok := w.from[name]; ok && to.BytesRecv >= from.BytesRecv && to.BytesSent >= from.BytesSent {
			received += to.BytesRecv - from.BytesRecv
			sent += to.BytesSent - from.BytesSent
		}
	}
	seconds := w.end.Sub(w.start).Seconds()
	return new(float64(received) / seconds), new(float64(sent) / seconds), nil
}

func readTraffic(ctx context.Context) (traffic, error) {
	counters, err := psnet.IOCountersWithContext(ctx, true)
	if err != nil {
		return nil, err
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	loopback := map[string]bool{}
	for _, i := range interfaces {
		loopback[i.Name] = i.Flags&net.FlagLoopback != 0
	}
	layers, outermost := [...]traffic{physical: {}, virtual: {}, bridge: {}, innermost: {}}, innermost
	for _, c := range counters {
		if !loopback[c.Name] {
			layer := layerOf(c.Name)
			layers[layer][c.Name], outermost = c, min(outermost, layer)
		}
	}
	return layers[outermost], nil
}

// A packet can cross an interface of every layer, so only the outermost layer that the machine has counts.
const (
	physical = iota
	virtual
	bridge
	innermost // a bridge's virtual port
)

func layerOf(name string) int {
	has := func(path string) bool {
		_, err := os.Stat(filepath.Join(cmp.Or(os.Getenv("HOST_SYS"), "/sys"), "class/net", name, path))
		return err == nil
	}
	switch {
	case has("device") && !has("master/device"): // a card that is the master of another counts for both
		return physical
	case has("brport"):
		return innermost
	case has("bridge"):
		return bridge
	}
	return virtual
}
