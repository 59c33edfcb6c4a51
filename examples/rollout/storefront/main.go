// Storefront takes a customer's order, and passes it to the orders service.
package main

import (
	"log"
	"net/http"

	"github.com/resilgen/resilgen/examples/rollout/internal/resilience"
)

func checkout(orders *http.Client) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, err := http.NewRequestWithContext(r.Context(), http.MethodPost, "http://127.0.0.1:8081/orders?"+r.URL.Query().Encode(), nil)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		resp, err := orders.Do(req)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer resp.Body.Close()
		w.WriteHeader(resp.StatusCode)
	}
}

func main() {
	orders := resilience.HTTP.DefaultClient()
	http.Handle("POST /checkout", checkout(orders))
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
