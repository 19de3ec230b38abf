// Package host has an agent's sources and handlers for a real machine. A [Host] reads it with gopsutil: 100
// percent CPU is every core, an MB is 2^20 bytes and a GB is 2^30.
//
// In a container, only CPU and memory describe the host. For the rest, use its network and UTS namespaces,
// mount its root, and point [Config.DiskPath] and the variable HOST_ETC into that mount.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/swarmpact/swarmpact/contract"
)

const (
	mb = 1 << 20
	gb = 1 << 30
)

// Config describes a [Host]. Every field is optional, and matters only to [Host.Heartbeat].
type Config struct {
	// DiskPath is a path on the file system to measure, such as "/var/lib/docker". The default is "/".
	DiskPath string

	// Version is the agent's version. The default is the version of the program's main module.
	Version string

	// Docker is Engine.NodeStatus of swarmspec/engine, or its like. When nil, Docker is reported as not available.
	Docker func(context.Context) (swarmNodeID string, runningContainers int, err error)
}

// Host computes rates from its previous readings, so use one for each agent. It is safe for concurrent use.
type Host struct {
	cfg                     Config
	sampleCPU, heartbeatCPU meter[cpuTimes]
	network                 meter[traffic]
}

// New returns a Host. It reads nothing yet.
func New(cfg Config) *Host {
	cfg.DiskPath = cmp.Or(cfg.DiskPath, "/")
	if build, ok := debug.ReadBuildInfo(); ok {
		cfg.Version = cmp.Or(cfg.Version, build.Main.Version)
	}
	cfg.Version = cmp.Or(cfg.Version, "unknown")
	return &Host{cfg: cfg}
}

// Sample returns the memory use, and the average CPU and network use since the previous call. The first
// call takes 200 ms to measure them. A reading that fails is left zero or nil and is named in the
// error; the others are still returned. The agent sets the timestamp.
//
// The network rates are the sum over the physical interfaces. A machine without one, such as a container,
// counts all but loopback, bridges and their ports.
func (h *Host) Sample(ctx context.Context) (contract.NodeMetricsSample, error) {
	var s contract.NodeMetricsSample
	var cpuErr, memoryErr, networkErr error
	s.CPUUsagePercent, cpuErr = cpuPercent(ctx, &h.sampleCPU)
	s.NetworkRxBytesPerSec, s.NetworkTxBytesPerSec, networkErr = networkRates(ctx, &h.network)
	s.MemoryUsedMB, s.MemoryAvailableMB, memoryErr = memory(ctx)
	return s, errors.Join(cpuErr, memoryErr, networkErr)
}

// Heartbeat returns the metrics and runtime info, with the CPU use since the previous call. A failure of
// [Config.Docker] is not an error: DockerAvailable is false, and LastError has the message.
func (h *Host) Heartbeat(ctx context.Context) (contract.NodeMetrics, contract.NodeRuntimeInfo, error) {
	var m contract.NodeMetrics
	var cpuErr, memoryErr, diskErr error
	m.CPUUsagePercent, cpuErr = cpuPercent(ctx, &h.heartbeatCPU)
	m.MemoryUsedMB, m.MemoryAvailableMB, memoryErr = memory(ctx)
	m.DiskUsedGB, m.DiskAvailableGB, diskErr = diskSpace(ctx, h.cfg.DiskPath)

	info := contract.NodeRuntimeInfo{Runtime: contract.RuntimeSpark, Platform: runtime.GOOS, Arch: runtime.GOARCH, SparkVersion: h.cfg.Version}
	info.Hostname, _ = os.Hostname() // optional, like the release
	if name, _, version, err := host.PlatformInformationWithContext(ctx); err == nil {
		info.OSRelease = strings.TrimSpace(name + " " + version)
	}
	if h.cfg.Docker != nil { // last, because a daemon that hangs uses up ctx
		if id, containers, err := h.cfg.Docker(ctx); err != nil {
			info.LastError = err.Error()
		} else {
			info.DockerAvailable, info.SwarmNodeID, m.ContainerCount = true, id, int64(containers)
		}
	}
	return m, info, errors.Join(cpuErr, memoryErr, diskErr)
}

func memory(ctx context.Context) (usedMB, availableMB float64, err error) {
	stat, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return 0, 0, fmt.Errorf("reading memory use: %w", err)
	}
	// A guest in a container can be shown some of its host's figures.
	for _, available := range []uint64{stat.Available, stat.Free + stat.Buffers + stat.Cached, stat.Free} {
		if available <= stat.Total {
			return float64(stat.Total-available) / mb, float64(available) / mb, nil
		}
	}
	return 0, 0, errors.New("reading memory use: the system lists more free memory than it has")
}

func diskSpace(ctx context.Context, path string) (usedGB, availableGB float64, err error) {
	stat, err := disk.UsageWithContext(ctx, path)
	if err != nil {
		return 0, 0, fmt.Errorf("reading disk use at %s: %w", path, err)
	}
	return float64(stat.Used) / gb, float64(stat.Free) / gb, nil
}
