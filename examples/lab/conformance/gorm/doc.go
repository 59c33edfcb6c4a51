// Package gormclient is a repository on gorm, as resilgen init wraps it.
//
//	guardedrepository.go: resilgen init Repository --name GuardedRepository
package gormclient
