package probe

import (
	"net/http/httptest"
	"slices"
	"testing"
)

func TestEffectOfSQL(t *testing.T) {
	for statement, want := range map[string]Effect{
		"-- name: Delete\n select 'delete' from t":                    Reads,
		"WITH a AS (SELECT 1) SELECT * FROM a":                        Reads,
		"WITH a AS (DELETE FROM t RETURNING id) SELECT * FROM a":      Unknown,
		"/* x */ delete from t where id = ?":                          Deletes,
		"update t set n = t.n + 1":                                    Adds,
		"update t set n = m + 1":                                      Changes,
		"insert into t values ('or replace')":                         Adds,
		"insert into t values (1) on conflict do nothing":             "",
		"insert into t values (1) on conflict (id) do update set a=1": Overwrites,
		"create table t (id int)":                                     "",
	} {
		if got := SQL(statement, nil, 0).Effect; got != want {
			t.Errorf("%s: got %q, want %q", statement, got, want)
		}
	}
}

func TestKeysOfSQL(t *testing.T) {
	read, write := SQL(`SELECT * FROM app."users" WHERE id = $1`, []any{int64(7)}, 0), SQL("delete from `users` where id = 7", nil, 0)
	if !slices.Equal(read.Keys, write.Keys) || !slices.Equal(read.Tables, write.Tables) || len(read.Keys)*len(read.Tables) != 1 {
		t.Errorf("%+v and %+v are about one row", read, write)
	}
}

func TestEffectOfRedis(t *testing.T) {
	for want, args := range map[Effect][]any{
		Reads: {"get", "k"}, Deletes: {"del", "k"}, Overwrites: {"set", "k", "ex"}, Changes: {"set", "k", "v", "ex", 1},
		"": {"set", "k", "v", "ex", 1, "nx"}, Adds: {"incr", "k"}, Unknown: {"eval"},
	} {
		if got := Redis(args).Effect; got != want {
			t.Errorf("%v: got %q, want %q", args, got, want)
		}
	}
}

func TestIdempotencyKey(t *testing.T) {
	req := httptest.NewRequest("POST", "/charges", nil)
	plain := HTTP(req, nil)
	req.Header.Set("Idempotency-Key", "1")
	if keyed := HTTP(req, nil); plain.Effect != Adds || keyed.Effect != Changes {
		t.Errorf("got %q without a key, and %q with one", plain.Effect, keyed.Effect)
	}
}
