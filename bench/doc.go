// Package bench compares swarmpact with other Go JSON libraries, and tests it with libraries that its users
// should not have to download. It is a module of its own, with nothing to import.
package bench
