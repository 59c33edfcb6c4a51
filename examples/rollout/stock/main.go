// Stock says whether orders can ship, which it asks the warehouse over gRPC.
package main

import (
	"log"
	"net/http"

	"github.com/resilgen/resilgen/examples/rollout/internal/resilience"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
)

func shipping(warehouse health.HealthClient) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		state, err := warehouse.Check(r.Context(), &health.HealthCheckRequest{})
		if err != nil || state.GetStatus() != health.HealthCheckResponse_SERVING {
			w.WriteHeader(http.StatusConflict)
		}
	}
}

func main() {
	conn, err := resilience.GRPC.NewClient("127.0.0.1:8083", grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	warehouse := health.NewHealthClient(conn)
	http.Handle("GET /shipping", shipping(warehouse))
	log.Fatal(http.ListenAndServe("127.0.0.1:8082", nil))
}
