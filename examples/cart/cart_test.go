package cart

import (
	"slices"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// The test knows nothing of outages, and passes.
func TestItems(t *testing.T) {
	server := miniredis.RunT(t)
	if err := server.Set("ann", `["tea"]`); err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	if got := (Store{client}).Items(t.Context(), "ann"); !slices.Equal(got, []string{"tea"}) {
		t.Errorf("the cart has %q", got)
	}
}
