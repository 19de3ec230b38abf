package twin

import "github.com/swarmpact/swarmpact/registry/internal/format"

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
	case !hasDeadline:
		return nil, refuse("deadline")
	default:
		configs[id] = format.Drain{DrainAt: now, Deadline: deadline}.String()
	}
	return done()
}

// goneMark names the member of client_metadata by which a sweep notes that a
// client seems to be gone. register deletes it.
func goneMark(client string) string { return "gone " + client }

func isRecentDrain(config string, now, lease int64) bool {
	at := format.ParseDrain(config).DrainAt
	return at != format.NoTime && !format.IsLongDead(at, now, lease)
}
