package main

import "testing"

func TestCatalogueOutage(t *testing.T) {
	want(t, rehearse(t, catalogueDown()), "naive", atMost(callsAnswered, 1))
}

func TestStampede(t *testing.T) {
	want(t, rehearse(t, stampede()), "naive", atLeast(stampedeRequests, 1000))
}
