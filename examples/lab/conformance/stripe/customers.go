package stripeclient

import (
	"context"

	"github.com/stripe/stripe-go/v85"
)

// Customers is the part of a stripe.Client's V1Customers that the script uses. That service's type has no exported name.
type Customers interface {
	Create(ctx context.Context, params *stripe.CustomerCreateParams) (*stripe.Customer, error)
	Retrieve(ctx context.Context, id string, params *stripe.CustomerRetrieveParams) (*stripe.Customer, error)
	List(ctx context.Context, params *stripe.CustomerListParams) *stripe.V1List[*stripe.Customer]
}
