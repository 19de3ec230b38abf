package simulation

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	mathrand "math/rand/v2"
	"sync"
	"testing"
	"time"
)

// seedCryptoRand lets the seed decide the agents' ids and jitter. With one stream for all, an id and a pause that are
// drawn at one instant would depend on which goroutine ran first, so each instant and size of draw has its own.
func seedCryptoRand(t *testing.T, seed uint64) {
	system := rand.Reader
	t.Cleanup(func() { rand.Reader = system })
	rand.Reader = &streams{seed: seed, draws: map[string]int{}}
}

type streams struct {
	seed  uint64
	mu    sync.Mutex
	draws map[string]int
}

func (s *streams) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stream := fmt.Sprint(s.seed, time.Now().UnixNano(), len(p))
	s.draws[stream]++
	return mathrand.NewChaCha8(sha256.Sum256(fmt.Append(nil, stream, " ", s.draws[stream]))).Read(p)
}
