package twin

import (
	"strconv"

	"github.com/swarmpact/swarmpact/registry/internal/format"
)

func client(keys []hash, args []string) ([]string, error) {
	if value, ok := keys[0][args[0]]; ok {
		return []string{value}, nil
	}
	return nil, nil
}

func drain(keys []hash, args []string) ([]string, error) {
	configs, id := keys[0], args[0]
	now, hasNow := parseMillis(args[1])
	deadline, hasDeadline := parseMillis(args[2])
	switch {
	case format.CheckName(id) != nil:
		return nil, refuse("clientId")
	case !hasNow:
		return nil, refuse("now")
	case args[2] == "":
		delete(configs, id)
		last, _ := parseMillis(configs[format.UndrainMark+id])
		configs[format.UndrainMark+id] = format.Digits(max(now, last+1))
	case !hasDeadline:
		return nil, refuse("deadline")
	default:
		configs[id] = format.Drain{DrainAt: now, Deadline: deadline}.String()
	}
	return done()
}

func checkIn(keys []hash, args []string) ([]string, error) {
	workers, configs, metadata, settings, id := keys[0], keys[1], keys[2], keys[3], args[0]
	reply := []string{settings[format.Current], strconv.Itoa(len(workers)), "0", configs[format.UndrainMark+id]}
	if _, ok := metadata[id]; ok {
		reply[2] = "1"
	}
	if config, ok := configs[id]; ok {
		reply = append(reply, config)
	}
	return reply, nil
}
