// Package controllertest helps to test code that is built on a controller or an agent, without Docker.
//
// A [Fleet] is a made-up swarm whose nodes give valid observations, and can be drained, lost and added.
// A [Clock] is time that the test moves. A [Server] is a real controller on a loopback port, which records
// requests and can be told to fail the next ones.
//
// Like net/http/httptest, the package needs no testing.T, and panics when it is set up wrongly.
package controllertest
