package main

import (
	"context"
	"database/sql"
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

// DB is the methods of sql.DB that are called through a wrapper.
//
//resil:client name=sql.DB
//resil:expect sql.ErrNoRows // and the library's other answers, which resilgen explain lists
type DB interface {
	policy.Internal
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

var _ DB = (*sql.DB)(nil)
