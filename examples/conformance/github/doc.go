// Package githubclient is go-github, as resilgen init wraps it.
package githubclient
