package gormclient

//go:generate go tool resilgen

// GuardedRepository gives gormclient.Repository its policies.
//
//resil:client preset=gorm
//resil:timeout 10s // long enough to cut no healthy call: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect ErrInvalidNote,gorm.ErrRecordNotFound // and the library's other answers, which resilgen explain lists
type GuardedRepository interface {
	Repository
}
