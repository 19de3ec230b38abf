// Package e2e holds the test that joins every part of the module on real servers: agents on the nodes of a
// Docker Swarm, a controller on Redis, and a job that is proven on the target set which they arrive at.
package e2e
