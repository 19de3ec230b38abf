package documents

import "github.com/swarmpact/swarmpact/conformance/internal/vector"

func bindingRules() []vector.Vector {
	var s suite
	bind := func(name, why string, receipt, sent *node, expect tree) {
		r := ask("validate", "observation-v2-response", receipt.String())
		r.Request = sent.sealed()
		s.add(name, why, r, expect)
	}
	digestOf := func(observation *node) string { return quote(sha(observationInput(2, decode(observation.sealed())))) }
	sent := authenticated(req("observation", worker()))

	for _, v := range []sample{{"accepted", acceptedReceipt()}, {"rejected", rejectedReceipt()}} {
		bound := v.set("$.observationDigest", digestOf(worker()))
		bind(v.variant+":bound", "the receipt repeats its request", bound, sent, tree{"problems": valid})
		for _, c := range [][2]string{
			{"nodeId", `"node-2"`}, {"reporterSessionId", `"session-2"`}, {"observationSequence", "2"}, {"observationDigest", quote(someDigest)},
		} {
			bind(v.variant+":"+c[0], "the receipt is another request's", bound.set("$."+c[0], c[1]), sent, tree{"problems": at("$."+c[0], "binding")})
		}
	}

	bound := acceptedReceipt().set("$.observationDigest", digestOf(worker()))
	bind("other-token", "the token is in no digest", bound, sent.set("$.nodeToken", `"token-2"`), tree{"problems": valid})
	bind("respelled-request", "the digest is of the value, not of its text", bound,
		sent.set("$.observation.observationSequence", "1.0"), tree{"problems": valid})
	bind("other-content", "the digest covers the whole observation", bound,
		sent.set("$.observation.observedAt", "1"), tree{"problems": at("$.observationDigest", "binding")})
	bind("manager", "the digest covers the snapshot and its digest", bound.set("$.observationDigest", digestOf(manager(2))),
		sent.put("$.observation", manager(2)), tree{"problems": valid})
	bind("invalid-receipt", "a bound receipt keeps its member rules", bound.without("$.acceptedAt"), sent, tree{"problems": at("$.acceptedAt", "required")})
	bind("every-row", "all rows are checked, even when one fails", rejectedReceipt().set("$.retryable", "true"), sent,
		tree{"problems": []problem{{"$.retryable", "consistency"}, {"$.observationDigest", "binding"}}})
	bind("invalid-request", "an invalid request binds nothing", bound, sent.without("$.nodeToken"), refused)
	bind("v1-request", "a V1 request gets no receipt", bound, sent.put("$.observation", manager(1)), refused)
	return s
}
