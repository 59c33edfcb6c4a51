package resilience

import (
	"github.com/resilgen/resilgen/examples/rollout/policy"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

// HTTP guards HTTP connections with the policy below.
var HTTP = resil.Must(newResilientHttpPolicy(Registry))

//resil:client name=http preset=http
type httpPolicy interface {
	resilhttp.Connection
	policy.Internal
}
