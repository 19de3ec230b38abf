package controller

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

// senderTimeout bounds a call of the authenticator that only puts a name to a request.
const senderTimeout = 5 * time.Second

// authenticate sets q.id. It keeps the token out of its error, whatever the authenticator wrote. It keeps a
// refused node id out too, since an agent that is set up wrongly may send its token there.
func (q *request) authenticate(ctx context.Context, nodeID string, token contract.Secret) error {
	q.authCalled, q.id = true, Identity{}
	id, err := q.authenticator.Authenticate(ctx, nodeID, token)
	if errors.Is(err, ErrUnauthenticated) {
		return &statusError{http.StatusUnauthorized, ErrUnauthenticated}
	}
	if err == nil {
		err = id.check()
	}
	if err != nil {
		return errors.New("authenticator: " + strings.ReplaceAll(err.Error(), token.Reveal(), token.String()))
	}
	q.id = id
	return nil
}

// sender returns who sent a request that may be invalid or only partly read, or the zero Identity if that is
// unknown. It serves the budget, the log and the hook. A request never acts as this identity: every endpoint
// authenticates the document that it parsed.
func (q *request) sender() Identity {
	if q.authCalled {
		return q.id
	}
	if nodeID, token := q.body.Credentials(); rule.ID(nodeID) && rule.Token(token) {
		// net/http cancels the request's context when its body times out.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(q.r.Context()), senderTimeout)
		defer cancel()
		_ = q.authenticate(ctx, nodeID, contract.NewSecret(token))
	}
	return q.id
}
