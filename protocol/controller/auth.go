package controller

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"
	"sync"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// Authenticator says who sent a request. It is called for each one, concurrently.
type Authenticator interface {
	// Authenticate returns the identity that the request acts as; nothing else in a request chooses a
	// node or a cluster. An unknown node and a wrong token both get [ErrUnauthenticated], which is
	// answered with 401. Any other error is answered with 503.
	Authenticate(ctx context.Context, nodeID string, token contract.Secret) (Identity, error)
}

// AuthenticatorFunc makes a function an [Authenticator].
type AuthenticatorFunc func(ctx context.Context, nodeID string, token contract.Secret) (Identity, error)

// Authenticate calls f.
func (f AuthenticatorFunc) Authenticate(ctx context.Context, nodeID string, token contract.Secret) (Identity, error) {
	return f(ctx, nodeID, token)
}

const hashPrefix = "sha256:"

// HashToken returns a token's SHA-256, which is safe to keep in place of a long random token such as
// crypto/rand.Text returns. It does not protect a password that can be guessed.
func HashToken(token contract.Secret) contract.Digest {
	sum := sha256.Sum256([]byte(token.Reveal()))
	return contract.Digest(hashPrefix + hex.EncodeToString(sum[:]))
}

// TokenAuthenticator is an [Authenticator] that holds the hash of one token for each node id, and compares
// in constant time. Nodes can be added and revoked while it is in use.
type TokenAuthenticator struct {
	mu    sync.RWMutex
	nodes map[string]credential
}

type credential struct {
	id   Identity
	hash [sha256.Size]byte
}

// NewTokenAuthenticator returns an authenticator that knows no node.
func NewTokenAuthenticator() *TokenAuthenticator { return &TokenAuthenticator{} }

// Add lets a node in with a token, in place of any that it had. A request names no cluster, so a node id
// belongs to one: adding it to a second gets [ErrInvalid] until it is revoked.
func (a *TokenAuthenticator) Add(id Identity, token contract.Secret) error {
	if !rule.Token(token.Reveal()) {
		return invalid("a token must be 1 to %d characters from ! to ~", rule.MaxToken)
	}
	return a.AddHash(id, HashToken(token))
}

// AddHash is [TokenAuthenticator.Add] for the result of [HashToken].
func (a *TokenAuthenticator) AddHash(id Identity, hash contract.Digest) error {
	if err := id.check(); err != nil {
		return err
	}
	sum, err := hex.DecodeString(strings.TrimPrefix(string(hash), hashPrefix))
	if err != nil || !rule.Digest(string(hash)) {
		return invalid("a token hash must be %q and 64 lower-case hex digits", hashPrefix)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if had, known := a.nodes[id.NodeID]; known && had.id != id {
		return invalid("node %s already belongs to cluster %s", id.NodeID, had.id.ClusterID)
	}
	if a.nodes == nil {
		a.nodes = map[string]credential{}
	}
	a.nodes[id.NodeID] = credential{id, [sha256.Size]byte(sum)}
	return nil
}

// Revoke shuts a node out. It does nothing for an unknown one.
func (a *TokenAuthenticator) Revoke(nodeID string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.nodes, nodeID)
}

// Authenticate implements [Authenticator]. It does the same work for an unknown node as for a known one.
func (a *TokenAuthenticator) Authenticate(_ context.Context, nodeID string, token contract.Secret) (Identity, error) {
	sum := sha256.Sum256([]byte(token.Reveal()))
	a.mu.RLock()
	want, known := a.nodes[nodeID]
	a.mu.RUnlock()
	if subtle.ConstantTimeCompare(sum[:], want.hash[:]) != 1 || !known {
		return Identity{}, ErrUnauthenticated
	}
	return want.id, nil
}
