// Package simulation has tests alone. They play good and bad days through the whole
// call on the fake clock, and compare what callers get with and without a policy.
package simulation
