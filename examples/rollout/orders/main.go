// Orders stores an order if the stock service can ship it.
package main

import (
	"database/sql"
	"log"
	"net/http"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/resilgen/resilgen/examples/rollout/internal/resilience"
)

func place(db *sql.DB, stock *http.Client) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, _ := http.NewRequestWithContext(r.Context(), http.MethodGet, "http://127.0.0.1:8082/shipping", nil) // the URL is valid
		resp, err := stock.Do(req)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			http.Error(w, "nothing ships at the moment", http.StatusConflict)
		} else if _, err := db.ExecContext(r.Context(), "insert into orders (sku) values ($1)", r.FormValue("sku")); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func main() {
	db, err := resilience.Pgx.Open("pgx", "") // the PG variables say where
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("POST /orders", place(db, resilience.HTTP.DefaultClient()))
	log.Fatal(http.ListenAndServe("127.0.0.1:8081", nil))
}
