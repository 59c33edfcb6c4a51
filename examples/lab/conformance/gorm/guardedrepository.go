package gormclient

//go:generate go tool resilgen

// GuardedRepository gives gormclient.Repository its policies.
//
//resil:client preset=gorm
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker wait=5s // calls are held through a restart
//resil:expect ErrInvalidNote,gorm.ErrRecordNotFound // and the library's other answers, which resilgen explain lists
//resil:method AddAll timeout mode=observe // it takes a batch, which may be large; resilgen tune settles it
//resil:method Migrate timeout mode=observe // by its name, it may take as long as its data needs; resilgen tune settles it
type GuardedRepository interface {
	Repository
}
