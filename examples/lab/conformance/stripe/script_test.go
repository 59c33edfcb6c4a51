package stripeclient

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/customer"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

// client has both of stripe-go's forms: with the context in the parameters, and with one of its own.
type client struct {
	old     Client
	current Customers
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[client]{
		Serve:      serve,
		Dial:       dial(new(int64(0))),
		Defaults:   dial(nil),
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientClient(reg, plain.old)), suite.Must(NewResilientGuardedCustomers(reg, plain.current))}
		},
		Work: work,
		Held: held,
		Write: func(ctx context.Context, c client, text string) error {
			return suite.Err(c.current.Create(ctx, &stripe.CustomerCreateParams{Name: &text}))
		},
		Read: func(ctx context.Context, c client) error {
			return suite.Err(c.old.Get("0", &stripe.CustomerParams{Params: stripe.Params{Context: ctx}}))
		},
		Fault: suite.HTTPFault,
	})
}

func dial(retries *int64) func(*testing.T, string, time.Duration) client {
	return func(t *testing.T, addr string, own time.Duration) client {
		backends := stripe.NewBackendsWithConfig(&stripe.BackendConfig{
			URL: new("http://" + addr), HTTPClient: suite.Client(t, own), MaxNetworkRetries: retries,
			EnableTelemetry: new(false), LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull},
		})
		return client{&customer.Client{B: backends.API, Key: "test"}, stripe.NewClient("test", stripe.WithBackends(backends)).V1Customers}
	}
}

func serve(t *testing.T) string {
	var names suite.Store
	mux := http.NewServeMux()
	object := func(i int) suite.Object { return suite.Object{"id": strconv.Itoa(i), "name": names.All()[i]} }
	refuse := func(w http.ResponseWriter, status int, kind string) {
		suite.Reply(w, status, suite.Object{"error": suite.Object{"type": kind, "message": "no"}})
	}
	mux.HandleFunc("GET /v1/customers/0", func(w http.ResponseWriter, _ *http.Request) { suite.Reply(w, http.StatusOK, object(0)) })
	mux.HandleFunc("GET /v1/customers/missing", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "invalid_request_error") })
	mux.HandleFunc("POST /v1/customers", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("source") == "declined" {
			refuse(w, http.StatusPaymentRequired, "card_error")
			return
		}
		suite.Reply(w, http.StatusOK, object(names.Add(r.FormValue("name"))))
	})
	mux.HandleFunc("GET /v1/customers", func(w http.ResponseWriter, r *http.Request) {
		i := suite.Must(strconv.Atoi(cmp.Or(r.FormValue("starting_after"), "-1"))) + 1
		suite.Reply(w, http.StatusOK, suite.Object{"data": []any{object(i)}, "has_more": i+1 < len(names.All())})
	})
	return suite.ServeHTTP(t, mux)
}

func held(ctx context.Context, c client) (names []string) {
	for found, err := range c.current.List(ctx, nil).All(ctx) {
		names = append(names, suite.Must(found, err).Name)
	}
	return names
}

func work(ctx context.Context, c client, log *suite.Log) {
	for _, name := range []string{"one", "two", "three"} {
		params := &stripe.CustomerParams{Params: stripe.Params{Context: ctx}, Name: &name}
		log.OK("New", suite.Err(c.old.New(params)))
		log.Note("the parameters keep their context", params.Context == ctx)
	}
	log.OK("Get without parameters", suite.Err(c.old.Get("0", nil)))
	log.Answer("a declined card", suite.Err(c.current.Create(ctx, &stripe.CustomerCreateParams{Source: new("declined")})))
	log.Answer("404", suite.Err(c.current.Retrieve(ctx, "missing", nil)))

	pages := c.old.List(&stripe.CustomerListParams{ListParams: stripe.ListParams{Context: ctx}})
	for pages.Next() {
		log.Note("a page", pages.Customer().Name)
	}
	log.OK("List", pages.Err(), held(ctx, c))
}

func TestServersWordOnRetriesIsRead(t *testing.T) {
	addr := suite.ServeHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Stripe-Should-Retry", "false")
		suite.Reply(w, http.StatusServiceUnavailable, suite.Object{"error": suite.Object{"type": "api_error"}})
	}))
	_, err := dial(nil)(t, addr, 0).old.Get("0", nil)
	if pause := resilhttp.Adapter.RetryAfter(err); pause != math.MaxInt64 {
		t.Errorf("%v asks for a pause of %v, want one without end", err, pause)
	}
}
