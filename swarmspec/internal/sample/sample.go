// Package sample makes random valid descriptors for tests.
package sample

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/swarmpact/swarmpact/swarmspec"
)

// World is what the descriptors may name.
type World struct {
	ImageTag, ImageDigest      string // of one busybox image without an entrypoint
	HostPath                   string // a folder on every node
	Networks, Secrets, Configs []string
}

// Descriptor returns the seed's descriptor, in which every member varies, often to a bound. A runnable one
// keeps to what a node of a small Linux swarm can satisfy: it has a task, which starts.
func (w World) Descriptor(seed uint64, runnable bool) swarmspec.Descriptor {
	g := generator{rand.New(rand.NewPCG(seed, 1)), w, runnable}
	prefix := fmt.Sprintf("s%d", seed)
	d := swarmspec.Descriptor{
		Name:         prefix + pick(g, "", "-a", "_-_B", strings.Repeat("x", 63-len(prefix))),
		Image:        w.ImageTag,
		Labels:       map[string]string{},
		Networks:     some(g, w.Networks...),
		NetworkAlias: pick(g, "", "app", "App.internal", "ä b"),
		Secrets:      []swarmspec.SecretReference{},
		Ports:        []string{},
		Args: pick(g, nil, []string{"true"}, []string{"sleep", "60"},
			[]string{"echo", "", "{{.Nope", "$HOME", "a\nb", `"<é>"`}),
		Mode:                 g.mode(),
		Placement:            maybe(g, swarmspec.Placement{Constraints: g.constraints()}),
		RestartPolicy:        maybe(g, swarmspec.RestartPolicy{Condition: swarmspec.RestartConditionNone}),
		AccessHostDockerSock: maybe(g, pick(g, true, false)),
		Resources:            maybe(g, g.resources()),
		Healthcheck:          maybe(g, g.healthcheck()),
	}
	switch g.IntN(3) {
	case 0:
		d.ImmutableImageReference = w.ImageDigest
	case 1:
		d.MutableImageReference = w.ImageTag
	}
	for _, name := range some(g, "owner", "com.example/a b", "", "é{{") {
		d.Labels[name] = pick(g, "", "x", "{{.Nope", "a=b,\n😀")
	}
	for i, name := range some(g, w.Secrets...) {
		d.Secrets = append(d.Secrets, swarmspec.SecretReference{Secret: name, File: maybe(g, g.file(fmt.Sprint("s", i)))})
	}
	for i, name := range some(g, w.Configs...) {
		d.Configs = append(d.Configs, swarmspec.ConfigReference{Config: name, File: maybe(g, g.file(fmt.Sprint("c", i)))})
	}
	if d.Mode == nil || d.Mode.Type == swarmspec.ModeTypeReplicated {
		d.Ports = g.ports(seed)
	}
	return d
}

type generator struct {
	*rand.Rand
	World
	runnable bool
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func maybe[T any](g generator, value T) *T { return pick(g, nil, &value, &value) }

func some[T any](g generator, choices ...T) []T {
	chosen := []T{}
	for _, i := range g.Perm(len(choices))[:g.IntN(len(choices)+1)] {
		chosen = append(chosen, choices[i])
	}
	return chosen
}

func (g generator) mode() *swarmspec.Mode {
	replicas := pick[int64](g, 0, 0, 1, 3)
	if g.runnable {
		replicas = 1
	}
	return pick(g, nil, swarmspec.NewGlobalJobMode(), swarmspec.NewReplicatedMode(replicas))
}

func (g generator) constraints() []string {
	constraints := some(g, "node.platform.os==linux", " Node.Role  == WORKER\t", "node.labels.a-b_c.d!=sha256:ab", `node.labels.x != y z/*()?+[]\^$|`)
	if !g.runnable {
		constraints = append(constraints, some(g, "node.ip==::1", "engine.labels._.==\u212a", "\u00a0node.id==x\u3000")...)
	}
	return constraints
}

// ports are the seed's own where the service has to stay.
func (g generator) ports(seed uint64) []string {
	published := pick[uint64](g, 1, 80, 65535)
	if g.runnable {
		published = 10000 + seed%10000
	}
	ports := some(g, pick(g, "", "/tcp"), "/udp", "/sctp")
	for i, protocol := range ports {
		ports[i] = fmt.Sprintf("%d:%d%s", published, pick(g, 1, 8080, 65535), protocol)
	}
	return ports
}

func (g generator) file(name string) swarmspec.FileTarget {
	return swarmspec.FileTarget{
		Name: pick(g, "", "/", "/etc/app/", "sub/../ö ", "{{") + name,
		UID:  pick(g, "", "0", "33", "0000000033", "4294967295"),
		GID:  pick(g, "", "0", "65534"),
		Mode: maybe(g, pick(g, 0, 0o400, 0o777)),
	}
}

func (g generator) resources() swarmspec.Resources {
	resources := swarmspec.Resources{MemorySizeMB: maybe(g, pick[int64](g, 7, 64, 9223372036854))}
	for _, target := range some(g, "/data", "/mnt//a/", "/x y/{é}", "/b/../c:d") {
		source := g.HostPath + pick(g, "", "/", "/../host")
		if !g.runnable {
			source = pick(g, source, g.HostPath+"/missing{")
		}
		resources.VolumeMounts = append(resources.VolumeMounts,
			swarmspec.BindMount{HostFSPath: source, ContainerFSPath: target, ReadOnly: maybe(g, pick(g, true, false))})
	}
	return resources
}

func (g generator) healthcheck() swarmspec.Healthcheck {
	duration := func() *int64 { return maybe(g, pick[int64](g, 0, 100, 2000, 86400000)) }
	check := swarmspec.Healthcheck{
		Test:          pick(g, []string{"NONE"}, []string{"CMD", "true"}, []string{"CMD-SHELL", "test -e /version"}),
		IntervalMS:    duration(),
		TimeoutMS:     duration(),
		StartPeriodMS: duration(),
		Retries:       maybe(g, pick(g, 0, 3, 1<<31-1)),
	}
	if g.runnable { // a task is not running until its first check has passed
		check.IntervalMS, check.TimeoutMS = new(int64(1000)), maybe(g, int64(20000))
	}
	return check
}
