// Package controllerhook lets the conformance adapter do to a controller what no application may.
package controllerhook

// DisableGrace makes a new *controller.Controller derive with a grace of 0, as the op exchange does unless its
// request asks for the grace. Package controller sets it.
var DisableGrace func(controller any)
