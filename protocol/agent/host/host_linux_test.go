package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
)

// fakeProc is a directory that gopsutil reads in place of /proc, /sys and /etc.
type fakeProc struct {
	t   *testing.T
	dir string
}

func newFakeProc(t *testing.T) fakeProc {
	p := fakeProc{t, t.TempDir()}
	t.Setenv("HOST_PROC", p.dir)
	t.Setenv("HOST_SYS", p.dir)
	t.Setenv("HOST_ETC", p.dir)
	p.write("meminfo", "MemTotal: 4194304 kB\nMemFree: 1024 kB\nMemAvailable: 1048576 kB\n")
	p.write("lsb-release", "DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=24.04\n")
	p.setCPU("1000 0 0 1000 0 0 0 0 0 0")
	p.setTraffic(map[string][2]int{"lo": {0, 0}, "eth0": {1000, 1000}, "gone": {9e6, 9e6}, "reset": {500, 500}})
	return p
}

func (p fakeProc) write(name, text string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o700))
	require.NoError(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

// setCPU takes the ticks of user, nice, system, idle, iowait, irq, softirq, steal, guest and guest_nice.
func (p fakeProc) setCPU(ticks string) { p.write("stat", "cpu  "+ticks+"\n") }

func (p fakeProc) setTraffic(receivedAndSent map[string][2]int) {
	text := "heading\nheading\n"
	for name, n := range receivedAndSent {
		text += fmt.Sprintf("%s: %d 0 0 0 0 0 0 0 %d 0 0 0 0 0 0 0\n", name, n[0], n[1])
	}
	p.write("net/dev", text)
}

func TestSampleCoversTheTimeSinceTheLast(t *testing.T) {
	p := newFakeProc(t)
	synctest.Test(t, func(t *testing.T) {
		machine := host.New(host.Config{})
		sample, err := machine.Sample(t.Context())
		require.NoError(t, err)
		assert.Equal(t, contract.NodeMetricsSample{
			MemoryUsedMB: 3072, MemoryAvailableMB: 1024, NetworkRxBytesPerSec: new(0.0), NetworkTxBytesPerSec: new(0.0),
		}, sample, "what happened before the first call does not count")

		time.Sleep(2 * time.Second)
		p.setCPU("1050 10 10 1200 100 10 10 10 40 5") // 100 busy, of which 45 in guests, and 300 idle
		p.setTraffic(map[string][2]int{"lo": {7e6, 7e6}, "eth0": {5000, 1600}, "new": {8e6, 8e6}, "reset": {1, 1}})
		for range 2 { // a call that comes too soon to measure gives the same
			sample, err = machine.Sample(t.Context())
			require.NoError(t, err)
			assert.InDelta(t, 25, sample.CPUUsagePercent, 1e-9)
			assert.InDelta(t, 2000, *sample.NetworkRxBytesPerSec, 1e-9)
			assert.InDelta(t, 300, *sample.NetworkTxBytesPerSec, 1e-9)
		}

		time.Sleep(time.Second)
		p.setCPU("1150 10 10 1200 90 10 10 10 40 5") // iowait falls
		sample, err = machine.Sample(t.Context())
		require.NoError(t, err)
		assert.InDelta(t, 100, sample.CPUUsagePercent, 1e-9)
	})
}

// sampleAcross returns the sample of the second in which change happens.
func sampleAcross(t *testing.T, change func()) (sample contract.NodeMetricsSample, err error) {
	synctest.Test(t, func(t *testing.T) {
		machine := host.New(host.Config{})
		_, _ = machine.Sample(t.Context())
		change()
		time.Sleep(time.Second)
		sample, err = machine.Sample(t.Context())
	})
	return sample, err
}

// In each case 10 bytes arrive from outside, and go on to a container.
func TestTrafficCountsOnce(t *testing.T) {
	for name, tt := range map[string]struct {
		sys     []string
		traffic map[string][2]int
	}{
		"a bond of two cards": {
			[]string{"eno1/device", "eno2/device", "bond0/bonding", "docker0/bridge", "veth1/brport"},
			map[string][2]int{"eno1": {6, 0}, "eno2": {4, 0}, "bond0": {10, 0}, "docker0": {0, 10}, "veth1": {0, 10}},
		},
		"a card in a bridge": {
			[]string{"eno1/device", "eno1/brport", "br0/bridge"},
			map[string][2]int{"eno1": {10, 0}, "br0": {10, 0}, "wg0": {9, 0}},
		},
		"a virtual function under a synthetic card": {
			[]string{"eth0/device", "enP1s1/device", "enP1s1/master/device"},
			map[string][2]int{"eth0": {10, 0}, "enP1s1": {8, 0}},
		},
		"a guest without a card": {
			[]string{"docker0/bridge", "veth1/brport"},
			map[string][2]int{"eth0": {10, 0}, "docker0": {0, 10}, "veth1": {0, 10}},
		},
		"a guest whose link is in a bridge": {
			[]string{"br0/bridge", "eth0/brport"},
			map[string][2]int{"eth0": {10, 0}, "br0": {10, 0}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newFakeProc(t)
			for _, path := range tt.sys {
				p.write("class/net/"+path+"/uevent", "")
			}
			idle := map[string][2]int{}
			for name := range tt.traffic {
				idle[name] = [2]int{}
			}
			p.setTraffic(idle)
			sample, err := sampleAcross(t, func() { p.setTraffic(tt.traffic) })
			require.NoError(t, err)
			assert.InDelta(t, 10, *sample.NetworkRxBytesPerSec, 1e-9)
			assert.Zero(t, *sample.NetworkTxBytesPerSec)
		})
	}
}

func TestStealFallsAfterALiveMigration(t *testing.T) {
	p := newFakeProc(t)
	p.setCPU("5000 0 1000 90000 10 0 0 900000000000 0 0")
	sample, err := sampleAcross(t, func() { p.setCPU("5160 0 1020 90020 10 0 0 899400000000 0 0") })
	require.NoError(t, err)
	assert.InDelta(t, 90, sample.CPUUsagePercent, 1e-6)
}

func TestGuestListsMoreMemoryThanItHas(t *testing.T) {
	for _, tt := range []struct{ free, cached, used int }{{600, 400, 1048}, {600, 9000, 1448}, {2900, 0, -1}} {
		p := newFakeProc(t)
		p.write("meminfo", fmt.Sprintf("MemTotal: %d kB\nMemFree: %d kB\nMemAvailable: %d kB\nCached: %d kB\n", 2048<<10, tt.free<<10, 2900<<10, tt.cached<<10))
		sample, err := sampleAcross(t, func() {})
		if tt.used < 0 {
			assert.ErrorContains(t, err, "reading memory use")
			continue
		}
		require.NoError(t, err)
		assert.EqualValues(t, tt.used, sample.MemoryUsedMB)
		assert.EqualValues(t, 2048-tt.used, sample.MemoryAvailableMB)
	}
}

func TestHeartbeatAveragesOverItsOwnInterval(t *testing.T) {
	p := newFakeProc(t)
	synctest.Test(t, func(t *testing.T) {
		machine := host.New(host.Config{})
		_, _, err := machine.Heartbeat(t.Context())
		require.NoError(t, err)
		p.setCPU("1300 0 0 1100 0 0 0 0 0 0")
		_, err = machine.Sample(t.Context())
		require.NoError(t, err)
		metrics, _, err := machine.Heartbeat(t.Context())
		require.NoError(t, err)
		assert.InDelta(t, 75, metrics.CPUUsagePercent, 1e-9)
	})
}

func TestHeartbeatWithDockerDown(t *testing.T) {
	p := newFakeProc(t)
	metrics, info, err := host.New(host.Config{
		DiskPath: p.dir, Version: "1.4.0",
		Docker: func(context.Context) (string, int, error) { return "stale", 3, errors.New("no daemon") },
	}).Heartbeat(t.Context())
	require.NoError(t, err)
	hostname, err := os.Hostname()
	require.NoError(t, err)
	assert.Equal(t, contract.NodeRuntimeInfo{
		Runtime: "spark", Hostname: hostname, Platform: "linux", Arch: runtime.GOARCH, OSRelease: "ubuntu 24.04",
		SparkVersion: "1.4.0", LastError: "no daemon",
	}, info)
	assert.Zero(t, metrics.ContainerCount)

	var fs syscall.Statfs_t
	require.NoError(t, syscall.Statfs(p.dir, &fs))
	notReserved := float64(fs.Blocks-fs.Bfree+fs.Bavail) * float64(fs.Bsize) / (1 << 30)
	assert.InEpsilon(t, notReserved, metrics.DiskUsedGB+metrics.DiskAvailableGB, 0.02)
}

func TestFailedReadingIsNamedAndSparesTheOthers(t *testing.T) {
	p := newFakeProc(t)
	require.NoError(t, os.Remove(filepath.Join(p.dir, "stat")))
	require.NoError(t, os.Remove(filepath.Join(p.dir, "net/dev")))
	machine := host.New(host.Config{DiskPath: filepath.Join(p.dir, "missing")})
	sample, err := machine.Sample(t.Context())
	assert.ErrorContains(t, err, "reading CPU use")
	assert.ErrorContains(t, err, "reading network use")
	assert.Equal(t, contract.NodeMetricsSample{MemoryUsedMB: 3072, MemoryAvailableMB: 1024}, sample)
	_, _, err = machine.Heartbeat(t.Context())
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "missing")
}
