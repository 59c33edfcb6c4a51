package recipes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resiltest"
)

func faultyRegistry() (*resil.Registry, *resiltest.Injector) {
	faults := resiltest.NewInjector(1)
	return resil.NewRegistry(faults.Option(), resil.WithLogger(slog.New(slog.DiscardHandler))), faults
}

// broker delivers its messages, and then says that there are no more.
type broker struct{ waiting []Message }

func (b *broker) Fetch(context.Context) (Message, error) {
	if len(b.waiting) == 0 {
		return Message{}, io.EOF
	}
	return b.waiting[0], nil
}

func (b *broker) Commit(_ context.Context, m Message) error {
	b.waiting = slices.DeleteFunc(b.waiting, func(other Message) bool { return other == m })
	return nil
}

// orderBook drops a request ID that it has seen.
type orderBook struct {
	Orders
	placed []string
}

func (o *orderBook) Place(_ context.Context, requestID, _ string) error {
	time.Sleep(10 * time.Millisecond)
	if !slices.Contains(o.placed, requestID) {
		o.placed = append(o.placed, requestID)
	}
	return nil
}

func TestConsumerLosesNothingInAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var want []string
		messages, book := new(broker), new(orderBook)
		for i := range 100 {
			want = append(want, fmt.Sprint(i))
			messages.waiting = append(messages.waiting, Message{ID: want[i]})
		}
		reg, faults := faultyRegistry()
		queue, errQueue := NewResilientQueue(reg, messages)
		orders, errOrders := NewResilientOrders(reg, book)
		if err := errors.Join(errQueue, errOrders); err != nil {
			t.Fatal(err)
		}
		faults.Script("recipes.Queue", "Commit", resiltest.Lost(syscall.ECONNRESET))
		time.AfterFunc(500*time.Millisecond, func() {
			outage := faults.Always("recipes.Orders", "Place", resiltest.Error(syscall.ECONNREFUSED))
			time.AfterFunc(time.Minute, outage.Remove)
		})

		if err := Consume(t.Context(), queue, orders); !errors.Is(err, io.EOF) {
			t.Errorf("the consumer ended with %v", err)
		}
		if !slices.Equal(book.placed, want) {
			t.Errorf("it placed %v", book.placed)
		}
	})
}

type shelf struct{}

func (shelf) Product(_ context.Context, id string) (*Product, error) { return &Product{ID: id}, nil }
func (shelf) Delete(context.Context, string) error                   { return nil }

func TestHandlerSaysHowOldItsAnswerIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg, faults := faultyRegistry()
		catalog, err := NewResilientCatalog(reg, shelf{})
		if err != nil {
			t.Fatal(err)
		}
		get := func(id string) string {
			w := httptest.NewRecorder()
			ServeProduct(catalog)(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/?id="+id, nil))
			return fmt.Sprintf("%d age=%s", w.Code, w.Header().Get("Age"))
		}
		got := []string{get("known")}
		time.Sleep(time.Minute)
		faults.Always("recipes.Catalog", "Product", resiltest.Hang())
		got = append(got, get("known"), get("new"))
		if want := []string{"200 age=", "200 age=60", "504 age="}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
