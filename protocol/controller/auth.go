package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"
	"sync"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// Authenticator identifies the node that sent a request. It is called concurrently, once for each request and twice for one
// over 64 KiB. The node id and the token are always well formed, even if the rest of the request is not.
type Authenticator interface {
	// Authenticate returns the identity that the request acts as; nothing else in a request chooses a
	// node or a cluster. An unknown node and a wrong token both get [ErrUnauthenticated], which is
	// answered with 401. Any other error is answered with 503.
	Authenticate(ctx context.Context, nodeID string, token contract.Secret) (Identity, error)
}

// AuthenticatorFunc adapts a function to the [Authenticator] interface.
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

// TokenAuthenticator is an [Authenticator] that holds the hash of each node's token, and compares in
// constant time. Nodes can be added, given new tokens and revoked while it is in use.
type TokenAuthenticator struct {
	mu    sync.RWMutex
	nodes map[string]credential
}

type tokenHash = [sha256.Size]byte

type credential struct {
	id           Identity
	current, old tokenHash // equal, except during a rotation
}

// NewTokenAuthenticator returns an authenticator that knows no node.
func NewTokenAuthenticator() *TokenAuthenticator { return &TokenAuthenticator{} }

// Add enrols a node with a token, and replaces any tokens that it had. Requests do not name a cluster, so a
// node id can belong to only one: adding it to a second returns [ErrInvalid] until the node is revoked.
func (a *TokenAuthenticator) Add(id Identity, token contract.Secret) error {
	if err := checkToken(token); err != nil {
		return err
	}
	return a.AddHash(id, HashToken(token))
}

// AddHash is like [TokenAuthenticator.Add], but takes the result of [HashToken].
func (a *TokenAuthenticator) AddHash(id Identity, hash contract.Digest) error {
	sum, err := parseTokenHash(hash)
	if err := cmp.Or(id.check(), err); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if had, known := a.nodes[id.NodeID]; known && had.id != id {
		return invalid("node %s already belongs to cluster %s", id.NodeID, had.id.ClusterID)
	}
	if a.nodes == nil {
		a.nodes = map[string]credential{}
	}
	a.nodes[id.NodeID] = credential{id, sum, sum}
	return nil
}

// Rotate gives a node a new token, and goes on accepting its old one until [TokenAuthenticator.RevokeOld].
// Repeating the call changes nothing. It returns [ErrInvalid] for an unknown node, and for a node whose
// previous rotation has not ended. To abandon a rotation, call [TokenAuthenticator.Add] with the old token.
func (a *TokenAuthenticator) Rotate(nodeID string, token contract.Secret) error {
	if err := checkToken(token); err != nil {
		return err
	}
	return a.RotateHash(nodeID, HashToken(token))
}

// RotateHash is like [TokenAuthenticator.Rotate], but takes the result of [HashToken].
func (a *TokenAuthenticator) RotateHash(nodeID string, hash contract.Digest) error {
	sum, err := parseTokenHash(hash)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	node, known := a.nodes[nodeID]
	if !known {
		return invalid("the node has no token to rotate; add it first")
	}
	if node.current != node.old && node.current != sum {
		return invalid("node %s already has two tokens; revoke the old one first", nodeID)
	}
	node.current = sum
	a.nodes[nodeID] = node
	return nil
}

// RevokeOld ends a rotation, so that only the node's new token is accepted. It does nothing for a node
// that is unknown or has one token.
func (a *TokenAuthenticator) RevokeOld(nodeID string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if node, known := a.nodes[nodeID]; known {
		node.old = node.current
		a.nodes[nodeID] = node
	}
}

// Revoke removes a node and all its tokens. It does nothing for an unknown node.
func (a *TokenAuthenticator) Revoke(nodeID string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.nodes, nodeID)
}

// Authenticate implements [Authenticator]. It does the same work for an unknown node as for a known one.
func (a *TokenAuthenticator) Authenticate(_ context.Context, nodeID string, token contract.Secret) (Identity, error) {
	sum := sha256.Sum256([]byte(token.Reveal()))
	a.mu.RLock()
	node, known := a.nodes[nodeID]
	a.mu.RUnlock()
	if subtle.ConstantTimeCompare(sum[:], node.current[:])|subtle.ConstantTimeCompare(sum[:], node.old[:]) != 1 || !known {
		return Identity{}, ErrUnauthenticated
	}
	return node.id, nil
}

func checkToken(token contract.Secret) error {
	if !rule.Token(token.Reveal()) {
		return invalid("a token must be 1 to %d characters from ! to ~", rule.MaxToken)
	}
	return nil
}

func parseTokenHash(hash contract.Digest) (tokenHash, error) {
	sum, err := hex.DecodeString(strings.TrimPrefix(string(hash), hashPrefix))
	if err != nil || !rule.Digest(string(hash)) {
		return tokenHash{}, invalid("a token hash must be %q and 64 lower-case hex digits", hashPrefix)
	}
	return tokenHash(sum), nil
}
