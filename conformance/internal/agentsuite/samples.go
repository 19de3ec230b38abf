package agentsuite

import (
	"net/http"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
)

// sampleChecks covers the samples, which must go on because actions arrive in their replies.
func sampleChecks() []check {
	after := func(name, outcome string, answer func(*call)) check {
		return check{"samples/" + name, "an agent goes on sampling after " + outcome, endpoint.Sample, func(s *harness) {
			answer(s.next("a sample"))
			s.accept(s.next("another sample"))
			s.next("a third sample")
		}}
	}
	return []check{
		after("refused", "accepted: false", func(c *call) { c.reply(http.StatusOK, object{"accepted": false, "addedLater": nil}) }),
		after("status-503", "an HTTP error", func(c *call) { c.refuse(http.StatusServiceUnavailable) }),
		after("redirect", "a redirect, which it must not follow", func(c *call) { c.redirect(http.StatusPermanentRedirect) }),
	}
}
