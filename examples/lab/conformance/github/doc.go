// Package githubclient is go-github, as resilgen init wraps it.
//
//	gistsservice.go: resilgen init github.com/google/go-github/v93/github.GistsService
package githubclient
