package main

import (
	"net/http"

	"github.com/resilgen/resilgen/examples/rollout/policy"
)

//go:generate go tool resilgen

// Client is the methods of http.Client that are called through a wrapper.
//
//resil:client name=http.Client
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type Client interface {
	policy.Internal
	//resil:timeout covers=open // limits getting the result, not reading it
	Do(req *http.Request) (*http.Response, error)
}

var _ Client = (*http.Client)(nil)
