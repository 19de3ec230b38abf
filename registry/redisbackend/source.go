package redisbackend

import (
	"embed"
	"fmt"
	"strings"

	"github.com/swarmpact/swarmpact/registry"
)

//go:embed lua
var files embed.FS

// Source returns a script as it is sent to Redis: the file lua/<script>.lua,
// with each line "--#include <path>" replaced by the file lua/<path>.
func Source(script registry.Script) (string, error) {
	main, err := files.ReadFile("lua/" + string(script) + ".lua")
	if err != nil || strings.Contains(string(script), "/") {
		return "", unknownScript(script)
	}
	var source strings.Builder
	for line := range strings.Lines(string(main)) {
		path, ok := strings.CutPrefix(line, "--#include ")
		if !ok {
			source.WriteString(line)
			continue
		}
		helper, err := files.ReadFile("lua/" + strings.TrimSpace(path))
		if err != nil {
			return "", fmt.Errorf("script %s: %w", script, err)
		}
		source.Write(helper)
	}
	return source.String(), nil
}

func unknownScript(script registry.Script) error {
	return fmt.Errorf("%w: unknown script %q", registry.ErrInvalid, script)
}
