package recipes

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

// ServeProduct tells its own callers how old an answer is, or why there is none.
func ServeProduct(catalog Catalog) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		ctx, stale := resil.WatchStale(req.Context())
		product, err := catalog.Product(ctx, req.FormValue("id"))
		if age, ok := stale(); ok {
			w.Header().Set("Age", strconv.Itoa(int(age.Seconds())))
		}
		if err != nil {
			w.WriteHeader(resilhttp.StatusOf(err, http.StatusInternalServerError))
			return
		}
		_ = json.NewEncoder(w).Encode(product) // the caller has left if this fails
	}
}
