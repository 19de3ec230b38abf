// Package e2e holds the tests that join every part of the module on a real Docker Swarm. One goes from the
// agents' reports to a proven job. The other operates a cluster through a drain, a token rotation and restarts.
package e2e
