package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/batcher"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/record"
	"github.com/swarmpact/swarmpact/protocol/controller/internal/tokens"
)

// maxTokens is how many tokens a node can have at once.
const maxTokens = 16

// EnrollOptions describes a node to [Controller.Enroll].
type EnrollOptions struct {
	// NodeType says what the node runs on. It is required.
	NodeType contract.NodeType

	// BaremetalID names its physical machine, if that is known.
	BaremetalID string

	// Token is the node's token, if it already has one that cannot be guessed. The default is a random one.
	Token contract.Secret
}

func (o EnrollOptions) check() error {
	if types := o.NodeType.Values(); !slices.Contains(types, o.NodeType) {
		return invalid("EnrollOptions.NodeType must be one of %q", types)
	}
	if !rule.Text(o.BaremetalID) || !utf8.ValidString(o.BaremetalID) {
		return invalid("EnrollOptions.BaremetalID must be UTF-8 of at most %d code points", contract.MaxTextLength)
	}
	return nil
}

// Enroll adds a node to a cluster and returns its token, which works on every controller at once. Only the
// token's hash is stored. Requests name no cluster, so a node id can be enrolled in only one.
//
// For an enrolled id it returns [ErrAlreadyEnrolled], unless options.Token is one of that node's tokens: then
// it updates the other options. If a token is lost, as in a crash, [Controller.RotateToken] gives another.
func (c *Controller) Enroll(ctx context.Context, id Identity, options EnrollOptions) (contract.Secret, error) {
	token := contract.NewSecret(cmp.Or(options.Token.Reveal(), rand.Text()))
	now, err := c.now()
	if err := cmp.Or(err, id.check(), checkToken(token), options.check()); err != nil {
		return contract.Secret{}, err
	}
	hash := string(HashToken(token))
	first := record.Enrolment{
		ClusterID: id.ClusterID, NodeType: options.NodeType, BaremetalID: options.BaremetalID,
		EnrolledAt: contract.MillisOf(now), TokenHashes: []string{hash},
	}
	err = c.editEnrolment(ctx, id.NodeID, func(ctx context.Context, e *record.Enrolment) error {
		switch {
		case e.ClusterID == "": // the inventory comes first, since an entry there alone means nothing
			*e = first
			return c.commitEnrolled(ctx, record.InventoryPartition(id.ClusterID), Transaction{Puts: []Record{new(record.Heartbeat).Record(id.NodeID)}})
		case e.Removing:
			return fmt.Errorf("%w: %s, in cluster %s, until Remove has ended; if that failed, call it again", ErrAlreadyEnrolled, id.NodeID, e.ClusterID)
		case e.ClusterID != id.ClusterID || !tokens.Accepts(*e, hash):
			return fmt.Errorf("%w: %s, in cluster %s; RotateToken gives it another token", ErrAlreadyEnrolled, id.NodeID, e.ClusterID)
		}
		e.NodeType, e.BaremetalID = options.NodeType, options.BaremetalID
		return nil
	})
	if err != nil {
		return contract.Secret{}, err
	}
	return token, nil
}

// RotateToken returns a new token for an enrolled node. Its earlier tokens, up to 15, go on working until
// [Controller.RevokeOldTokens], so the call is safe to repeat. It also admits a revoked node again.
func (c *Controller) RotateToken(ctx context.Context, id Identity) (contract.Secret, error) {
	token := contract.NewSecret(rand.Text())
	err := c.editEnrolled(ctx, id, func(e *record.Enrolment) error {
		switch {
		case e.Removing:
			return fmt.Errorf("%w: Remove has begun", notEnrolled(id))
		case len(e.TokenHashes) >= maxTokens:
			return invalid("node %s has %d tokens; revoke the old ones first", id.NodeID, maxTokens)
		}
		e.TokenHashes = append(e.TokenHashes, string(HashToken(token)))
		return nil
	})
	if err != nil {
		return contract.Secret{}, err
	}
	return token, nil
}

// RevokeOldTokens ends a rotation: it revokes all of a node's tokens but the newest.
func (c *Controller) RevokeOldTokens(ctx context.Context, id Identity) error {
	return c.editEnrolled(ctx, id, func(e *record.Enrolment) error {
		e.TokenHashes = e.TokenHashes[max(0, len(e.TokenHashes)-1):]
		return nil
	})
}

// RevokeTokens shuts a node out, and keeps it in the inventory. A revocation holds at once on this controller,
// and within 5 seconds on every other.
func (c *Controller) RevokeTokens(ctx context.Context, id Identity) error {
	return c.editEnrolled(ctx, id, func(e *record.Enrolment) error {
		e.TokenHashes = nil
		return nil
	})
}

// Authenticate implements [Authenticator] with the tokens of the enrolled nodes. It remembers a token that it
// has accepted, and asks the store every 2 seconds whether any enrolment has changed. After 4 seconds without
// an answer, each call waits for the store, and fails if that does. Wrong tokens and unknown ids together cost
// the store at most 10 reads a second.
func (c *Controller) Authenticate(ctx context.Context, nodeID string, token contract.Secret) (Identity, error) {
	if checkID("node", nodeID) != nil {
		return Identity{}, ErrUnauthenticated
	}
	clusterID, err := c.tokens.Check(ctx, nodeID, string(HashToken(token)))
	if err != nil {
		return Identity{}, err
	}
	return Identity{clusterID, nodeID}, nil
}

// editEnrolled is editEnrolment for a node that must be enrolled in its cluster.
func (c *Controller) editEnrolled(ctx context.Context, id Identity, edit func(*record.Enrolment) error) error {
	if err := id.check(); err != nil {
		return err
	}
	return c.editEnrolment(ctx, id.NodeID, func(_ context.Context, e *record.Enrolment) error {
		if e.ClusterID != id.ClusterID {
			return notEnrolled(id)
		}
		return edit(e)
	})
}

// editEnrolment commits what edit does to a node's enrolment, which is zero if it has none.
func (c *Controller) editEnrolment(ctx context.Context, nodeID string, edit func(context.Context, *record.Enrolment) error) error {
	return record.Retry(ctx, func(ctx context.Context) error {
		enrolment, stored, err := c.readEnrolment(ctx, nodeID)
		if err == nil {
			err = edit(ctx, &enrolment)
		}
		if err != nil {
			return err
		}
		return c.commitEnrolled(ctx, record.EnrolmentPartition, Transaction{
			Conditions: []Condition{{Key: stored.Key, Version: stored.Version}}, Puts: []Record{enrolment.Record(nodeID)},
		})
	})
}

func (c *Controller) readEnrolment(ctx context.Context, nodeID string) (e record.Enrolment, stored Record, err error) {
	if stored, err = c.reader.Get(ctx, record.EnrolmentPartition, record.NodePrefix+nodeID); err == nil {
		e, err = record.DecodeEnrolment(stored)
	}
	return e, stored, err
}

// commitEnrolled commits tx along with the record that says that enrolments have changed.
func (c *Controller) commitEnrolled(ctx context.Context, partition string, tx Transaction) error {
	defer c.tokens.Reset() // even after an error, the commit may have been made
	ctx, cancel := context.WithTimeout(ctx, batcher.Timeout)
	defer cancel()
	tx.Puts = append(tx.Puts, record.Enrolled())
	return record.InPartition(partition, c.store.Commit(ctx, partition, tx))
}

// checkEnrolled returns [ErrNotEnrolled] for a stranger to a cluster that uses enrolment. It also does for a node
// of another cluster, unless the id has reported in this one too, with a token of the application's own.
func (c *Controller) checkEnrolled(ctx context.Context, id Identity) error {
	e, _, err := c.readEnrolment(ctx, id.NodeID)
	if err != nil || e.ClusterID == id.ClusterID && !e.Removing {
		return err
	}
	usesEnrolment, err := c.reader.Get(ctx, record.InventoryPartition(id.ClusterID), record.EnrolledKey)
	if err != nil || usesEnrolment.Version != 0 {
		return cmp.Or(err, notEnrolled(id))
	}
	if e.ClusterID == "" {
		return nil
	}
	report, err := c.reader.Get(ctx, record.ClusterPartition(id.ClusterID), record.NodePrefix+id.NodeID)
	if err != nil || report.Version != 0 {
		return err
	}
	return fmt.Errorf("%w, but in %s", notEnrolled(id), e.ClusterID)
}

// notEnrolled does not quote the node id, which may be a token in the wrong place.
func notEnrolled(id Identity) error {
	return fmt.Errorf("%w in cluster %s", ErrNotEnrolled, id.ClusterID)
}
