package adopt

import "testing"

func TestIsPlainSelect(t *testing.T) {
	for query, want := range map[string]bool{
		"-- name: Get :one\nSELECT id, updated_at FROM t WHERE id = $1 LIMIT 1\n": true,
		"select count(*) from t where a in (select 1) and b = 'delete (x)';":      true,
		"WITH recent AS (SELECT 1) SELECT * FROM recent /* update */":             true,
		"":                                    false,
		"SELECT nextval('ids')":               false,
		"SELECT ids.nextval FROM dual":        false,
		"SELECT charge($1)":                   false,
		`SELECT "count"($1)`:                  false,
		"SELECT billing.sum($1)":              false,
		"SELECT * FROM t FOR NO KEY UPDATE":   false,
		"SELECT * FROM t FOR SHARE":           false,
		"SELECT * INTO copy FROM t":           false,
		"SELECT 1; DROP TABLE t":              false,
		`SELECT '\'', charge(1), '\''`:        false,
		"SELECT $$'$$, charge(1), $$'$$":      false,
		"INSERT INTO t SELECT 1":              false,
		"WITH d AS (DELETE FROM t) SELECT 1":  false,
		"SELECT /*! charge(1), */ 1":          false,
		"SELECT pg_advisory_lock /* x */ (1)": false,
	} {
		if got := isPlainSelect(query); got != want {
			t.Errorf("isPlainSelect(%q) = %t, want %t", query, got, want)
		}
	}
}
