// Package format reads and writes version 1 of the registry's stored values.
// It accepts exactly what the Lua helpers in redisbackend accept.
package format
