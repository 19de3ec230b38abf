// Package redistest starts real Redis servers for tests.
//
// Each server listens on a free loopback port, keeps its files in a temporary
// folder, and is ended when its test is. On Linux it also dies with the test
// process.
//
// The program is redis-server, or the one that SWARMPACT_REDIS_SERVER names,
// such as valkey-server. A test that cannot find it is skipped, unless
// SWARMPACT_REQUIRE_SERVICES is 1, in which case it fails.
package redistest
