// Package gormclient is a repository on gorm, as resilgen init wraps it.
package gormclient
