package resil

// Must returns the wrapper that a constructor has made, and panics on its error. It is for
// start-up, where the error means a mistake in the program: a nil client, or a name that is taken.
//
//	shop.New(resil.Must(shop.NewResilientOrders(reg, orders)))
func Must[W any](wrapper W, err error) W {
	if err != nil {
		panic(err)
	}
	return wrapper
}
