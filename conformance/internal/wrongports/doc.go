// Package wrongports holds only tests. They show that the vectors of validate, digest and fresh catch the
// mistakes that a port is likely to make.
package wrongports
