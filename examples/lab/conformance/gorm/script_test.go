package gormclient

import (
	"context"
	"testing"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Repository]{
		Serve: func(t *testing.T) string { return servers.Postgres(t).Addr },
		Dial: func(t *testing.T, addr string, _ time.Duration) Repository {
			config := &gorm.Config{Logger: logger.Discard, TranslateError: true, SkipDefaultTransaction: true}
			db := suite.Must(gorm.Open(postgres.Open("postgres://postgres@"+addr+"/postgres?sslmode=disable"), config))
			t.Cleanup(func() { _ = suite.Must(db.DB()).Close() })
			return repository{db}
		},
		Wrap: func(reg *resil.Registry, plain Repository) Repository {
			return suite.Must(NewResilientGuardedRepository(reg, plain))
		},
		Work: work,
		Held: func(ctx context.Context, r Repository) []string { return suite.Must(r.Texts(ctx)) },
		Write: func(ctx context.Context, r Repository, text string) error {
			return r.Add(ctx, Note{100 + len(text), text})
		},
		Read:  func(ctx context.Context, r Repository) error { return suite.Err(r.Find(ctx, 1)) },
		Fault: suite.PostgresFault,
	})
}

func work(ctx context.Context, r Repository, log *suite.Log) {
	log.OK("Migrate", r.Migrate(ctx))
	log.OK("AddAll", r.AddAll(ctx, Note{1, "one"}, Note{2, "two"}))
	log.Answer("a duplicate", r.AddAll(ctx, Note{3, "rolled back"}, Note{1, "again"}))
	log.Answer("the repository's own answer", r.AddAll(ctx, Note{4, "rolled back"}, Note{5, ""}))
	note, err := r.Find(ctx, 2)
	log.OK("Find", err, note)
	log.Answer("no record", suite.Err(r.Find(ctx, 3)))
}
