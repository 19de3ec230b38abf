// Package swarmspec turns Docker Swarm's answers into observations and proofs, and service descriptors
// into service specs.
package swarmspec
