package resil_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Inventory is annotated with "//resil:timeout 20ms" and "//resil:breaker", and
// go generate has written NewResilientInventory.
func Example() {
	reg := resil.NewRegistry()
	inventory, err := NewResilientInventory(reg, warehouse{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(inventory.Stock(context.Background(), "apple"))

	_, err = inventory.Stock(context.Background(), "slow")
	fmt.Println(errors.Is(err, resil.ErrTimeout), err)
	// Output:
	// 7 <nil>
	// true shop.Inventory.Stock: timed out; context deadline exceeded
}

func ExampleWithName() {
	reg := resil.NewRegistry()
	_, errPrimary := NewResilientInventory(reg, warehouse{})
	_, errReplica := NewResilientInventory(reg, warehouse{}, resil.WithName("shop.Replica"))
	if err := errors.Join(errPrimary, errReplica); err != nil {
		log.Fatal(err)
	}
	for _, breaker := range reg.Snapshot().Breakers {
		fmt.Println(breaker.Name, breaker.State)
	}
	// Output:
	// shop.Inventory closed
	// shop.Replica closed
}

// Estimate has "//resil:fallback assumeOne", and assumeOne prints resil.Cause(ctx).
func ExampleCause() {
	inventory, err := NewResilientInventory(resil.NewRegistry(), warehouse{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(inventory.Estimate(context.Background(), "slow"))
	// Output:
	// standing in for: shop.Inventory.Estimate: timed out; context deadline exceeded
	// 1 <nil>
}

func ExampleRegistry_Observe() {
	reg := resil.NewRegistry()
	stop := reg.Observe(func(_ context.Context, e resil.Event) {
		if e.Kind == resil.CallEnded {
			fmt.Println(e.Client, e.Method, e.Outcome)
		}
	})
	defer stop()

	inventory, err := NewResilientInventory(reg, warehouse{})
	if err != nil {
		log.Fatal(err)
	}
	_, _ = inventory.Stock(context.Background(), "slow")
	// Output: shop.Inventory Stock timeout
}

func ExampleRegistry_SetBreakerMode() {
	reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
	inventory, err := NewResilientInventory(reg, warehouse{})
	if err != nil {
		log.Fatal(err)
	}
	if err := reg.SetBreakerMode("shop.Inventory", resil.ModeOpen); err != nil {
		log.Fatal(err)
	}
	_, err = inventory.Stock(context.Background(), "apple")
	fmt.Println(errors.Is(err, resil.ErrOpen))
	// Output: true
}

func ExampleTransient() {
	fmt.Println(resil.Transient(fmt.Errorf("read reply: %w", io.ErrUnexpectedEOF)))
	fmt.Println(resil.Transient(errors.New("card declined")))
	// Output:
	// true
	// false
}
