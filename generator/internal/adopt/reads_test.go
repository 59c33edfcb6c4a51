package adopt

import "testing"

func TestIsPlainSelect(t *testing.T) {
	for query, want := range map[string]bool{
		"-- name: Get :one\nSELECT id, updated_at FROM t WHERE id = $1 LIMIT 1\n": true,
		"select count(*) from t where a in (select 1) and b = 'delete (x)';":      true,
		"WITH recent AS (SELECT 1) SELECT * FROM recent /* update */":             true,
		"":                                            false,
		"SELECT nextval('ids')":                       false,
		"SELECT ids.nextval FROM dual":                false,
		"SELECT charge($1)":                           false,
		`SELECT "count"($1)`:                          false,
		"SELECT billing.sum($1)":                      false,
		"SELECT * FROM t FOR NO KEY UPDATE":           false,
		"SELECT * FROM t FOR SHARE":                   false,
		"SELECT * INTO copy FROM t":                   false,
		"SELECT 1; DROP TABLE t":                      false,
		`SELECT '\'', charge(1), '\''`:                false,
		"SELECT $$'$$, charge(1), $$'$$":              false,
		"INSERT INTO t SELECT 1":                      false,
		"WITH d AS (DELETE FROM t) SELECT 1":          false,
		"SELECT /*! charge(1), */ 1":                  false,
		`SELECT "it's", charge(1), "it's" FROM t`:     false,
		"SELECT `it's`, charge(1), `it's` FROM t":     false,
		"SELECT [it's], charge(1), [it's] FROM t":     false,
		`SELECT t."it's", charge(1), t."it's" FROM t`: false,
		"SELECT /* a /* b */ ' */ charge(1) -- '":     false,
		"SELECT 1 +-- '\n charge(1) -- '":             false,
		"SELECT 1 --charge(1)":                        false,
		"SELECT 1 # '\n, charge(1) -- '":              false,
		"SELECT NEXT VALUE FOR ids":                   false,
		"SELECT @n := @n + 1":                         false,
		"SELECT \"it's\", \"update\" FROM t WHERE a = ANY($1::int[]) AND b ->> 'k' = ?": true,
		"SELECT `it's`, t.* FROM `t` WHERE (a = ? OR b IN (/*SLICE:ids*/?))":            true,
		"SELECT pg_advisory_lock /* x */ (1)":                                           false,
	} {
		if got := isPlainSelect(query); got != want {
			t.Errorf("isPlainSelect(%q) = %t, want %t", query, got, want)
		}
	}
}
