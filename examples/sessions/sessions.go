// Package sessions shows stale and coalesce on a store whose answers differ from user to user.
package sessions

import (
	"context"
	"errors"
)

//go:generate go tool resilgen

// Store keeps each user's sessions.
//
//resil:timeout 1s
//resil:expect ErrNotFound
type Store interface {
	//resil:readonly
	//resil:stale 1m for=User
	//resil:coalesce for=User
	Get(ctx context.Context, id string) (*Session, error)

	Save(ctx context.Context, s *Session) error
	Delete(ctx context.Context, id string) error
	// These two change other sessions than that of id.
	Renew(ctx context.Context, id, replaced string) error
	SignOut(ctx context.Context, id string, others []Session) error
}

// Session is one sign-in.
type Session struct {
	ID, User string
	Version  int
	Roles    []string
}

// ErrNotFound is the answer for a session that does not exist.
var ErrNotFound = errors.New("no such session")

type userKey struct{}

// WithUser says who is asking.
func WithUser(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, userKey{}, name)
}

// User returns who is asking, or "" if nobody is known to be.
func User(ctx context.Context) string {
	name, _ := ctx.Value(userKey{}).(string)
	return name
}
