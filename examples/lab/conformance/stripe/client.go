package stripeclient

import (
	stripe "github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/customer"
)

//go:generate go tool resilgen

// Client is the methods of customer.Client that are called through a wrapper.
//
//resil:client name=customer.Client
//resil:timeout 80s // what the library's own client allows a call: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type Client interface {
	CreateFundingInstructions(id string, params *stripe.CustomerCreateFundingInstructionsParams) (*stripe.FundingInstructions, error)
	Del(id string, params *stripe.CustomerParams) (*stripe.Customer, error)
	DeleteDiscount(id string, params *stripe.CustomerDeleteDiscountParams) (*stripe.Customer, error)
	Get(id string, params *stripe.CustomerParams) (*stripe.Customer, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	List(listParams *stripe.CustomerListParams) *customer.Iter
	//resil:timeout covers=open // limits getting the result, not reading it
	ListPaymentMethods(listParams *stripe.CustomerListPaymentMethodsParams) *customer.PaymentMethodIter
	New(params *stripe.CustomerParams) (*stripe.Customer, error)
	RetrievePaymentMethod(id string, params *stripe.CustomerRetrievePaymentMethodParams) (*stripe.PaymentMethod, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	Search(params *stripe.CustomerSearchParams) *customer.SearchIter
	Update(id string, params *stripe.CustomerParams) (*stripe.Customer, error)
}

var _ Client = (*customer.Client)(nil)
