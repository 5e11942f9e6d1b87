// Package e2e holds the tests that run whole programs: under each version of
// nsys, under the recorder, and through the gonvtx command.
package e2e
