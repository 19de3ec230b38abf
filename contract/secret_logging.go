package contract

import (
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// logging reports whether slog's JSON handler is encoding a value. That handler resolves LogValue only at the
// top of a value and gives the rest to encoding/json, so the stack is all that tells a message which is being
// sent from one which is being logged in someone's slice, map or struct. The handler's writer, a ReplaceAttr
// and a LogValue run outside that call, so a message that they send keeps its token.
func logging() bool {
	var callers [64]uintptr
	for skip, n := 2, len(callers); n == len(callers); skip += n {
		if n = runtime.Callers(skip, callers[:]); slices.Contains(callers[:n], slogEncodeCall()) {
			return true
		}
	}
	return false
}

// slogEncodeCall returns the address at which slog's JSON handler calls encoding/json. Logging a probe finds
// it, so that nothing depends on the names inside slog.
var slogEncodeCall = sync.OnceValue(func() uintptr {
	var p probe
	slog.New(slog.NewJSONHandler(io.Discard, nil)).Info("", "probe", &p)
	return p.caller
})

// probe notes its nearest caller in slog when it is encoded.
type probe struct{ caller uintptr }

func (p *probe) MarshalJSON() ([]byte, error) {
	var callers [64]uintptr
	for _, pc := range callers[:runtime.Callers(2, callers[:])] {
		if frame, _ := runtime.CallersFrames([]uintptr{pc}).Next(); strings.HasPrefix(frame.Function, "log/slog.") {
			p.caller = pc
			break
		}
	}
	return []byte("null"), nil
}
